/* SPDX-License-Identifier: GPL-2.0 */
/* BPF_F_BRANCH_AT_PROBE: probes that hold the branch recorder for a program. */
#ifndef _LINUX_BPF_HOLD_H
#define _LINUX_BPF_HOLD_H

#include <linux/filter.h>
#include <linux/perf_hold.h>

extern bool sysctl_bpf_branch_at_probe;

/* Does a call of bpf_get_branch_snapshot() ask for a hold, if its flags have these bits? */
static inline bool bpf_snapshot_asks_for_hold(u64 flags)
{
	return IS_ENABLED(CONFIG_PERF_BRANCH_HOLD) &&
	       ((flags & BPF_F_BRANCH_AT_PROBE) || READ_ONCE(sysctl_bpf_branch_at_probe));
}

/* Should a probe that runs @prog take a hold? */
static __always_inline bool bpf_prog_wants_hold(const struct bpf_prog *prog)
{
	return IS_ENABLED(CONFIG_PERF_BRANCH_HOLD) && prog->branch_at_probe;
}

u32 bpf_prog_run_held(const struct bpf_prog *prog, const void *ctx);

/*
 * bpf_prog_run() for a probe that may have taken a hold, with @ctx as its owner.
 * Preemption must be off, and current->bpf_ctx set.
 */
static __always_inline u32 bpf_prog_run_probe(const struct bpf_prog *prog,
					      const void *ctx)
{
	if (unlikely(perf_hold_is_for(ctx)))
		return bpf_prog_run_held(prog, ctx);

	return bpf_prog_run(prog, ctx);
}

#if defined(CONFIG_PERF_BRANCH_HOLD) && defined(CONFIG_KPROBE_EVENTS)
void bpf_kprobe_update_holds(struct perf_event *event);
#else
static inline void bpf_kprobe_update_holds(struct perf_event *event) { }
#endif

#ifdef CONFIG_PERF_BRANCH_HOLD
int bpf_trampoline_add_holds(u32 *flags, const struct bpf_tramp_nodes *tnodes,
			     int size);
#else
static inline int bpf_trampoline_add_holds(u32 *flags,
					   const struct bpf_tramp_nodes *tnodes,
					   int size)
{
	return size;
}
#endif

#endif /* _LINUX_BPF_HOLD_H */
