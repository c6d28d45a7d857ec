/* SPDX-License-Identifier: GPL-2.0 */
/* Short forms of bpf_perf_event_read(), and the pass that chooses them. */
#ifndef _LINUX_BPF_PERF_READ_H
#define _LINUX_BPF_PERF_READ_H

#include <linux/types.h>

struct bpf_insn;
struct bpf_verifier_env;

/*
 * For what a slot holds, and for BPF_F_CURRENT_CPU in a map with a slot for every
 * CPU.  The caller is under RCU and cannot migrate.
 */
u64 bpf_perf_event_read_entry(u64 entry, u64 r2, u64 r3, u64 r4, u64 r5);
u64 bpf_perf_event_read_cpu(u64 map, u64 r2, u64 r3, u64 r4, u64 r5);

#ifdef CONFIG_PERF_DIRECT_READ
void bpf_perf_read_shorten(struct bpf_verifier_env *env);
int bpf_perf_read_gen_short(s32 choice, struct bpf_insn *insns);
#else
static inline void bpf_perf_read_shorten(struct bpf_verifier_env *env) { }

static inline int bpf_perf_read_gen_short(s32 choice, struct bpf_insn *insns)
{
	return 0;
}
#endif

#endif /* _LINUX_BPF_PERF_READ_H */
