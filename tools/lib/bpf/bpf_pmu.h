/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/*
 * The flags, types and kfuncs for counters, gates and branch snapshots, for BPF programs and for
 * their loaders.  It does not matter whether <linux/bpf.h> has them too.  Include this after
 * vmlinux.h, if that is used, and in a loader before the skeleton.  It needs libbpf 1.2.
 *
 * The kfuncs are weak.  A program loads on a kernel that lacks one, if it calls that only where
 * the bpf_pmu_has_*() of the kfunc is true.  A flag of a map or of a program is for the loader to
 * try first.  Documentation/bpf/pmu.rst is the manual.
 */
#ifndef __BPF_PMU_H
#define __BPF_PMU_H

#ifndef __VMLINUX_H__
#include <stdbool.h>
#include <linux/bpf.h>
#endif

/* The kernel's headers have these in enums, for which the preprocessor cannot look. */
#define BPF_F_SAMPLE_GATE		0x20000000U
#define BPF_F_GATE_PARK			0x10000000U
#define BPF_F_WHOLE_MAP			0x4000000000000000ULL
#define BPF_PERF_EVENT_BATCH_MAX	16

#ifndef BPF_F_NO_PREEMPT
#define BPF_F_NO_PREEMPT		0x40000000U
#endif

#ifndef BPF_F_BRANCH_AT_PROBE
#define BPF_F_BRANCH_AT_PROBE		0x40000000ULL
#endif

/* Nor can it look for a type, so this one is renamed. */
#define bpf_perf_event_reading		bpf_perf_event_reading___pmu

struct bpf_perf_event_reading {
	struct bpf_perf_event_value value;
	__s64 err;
};

#ifdef __BPF__

#include <bpf/bpf_helpers.h>

int bpf_perf_event_read_batch(void *map, __u64 flags, void *out, __u32 size) __ksym __weak;
int bpf_perf_event_sample_enable(void *map, __u64 flags) __ksym __weak;
int bpf_perf_event_sample_disable(void *map, __u64 flags) __ksym __weak;
int bpf_perf_event_sample_reset(void *map, __u64 flags) __ksym __weak;
bool bpf_branch_snapshot_at_probe(void)
	__ksym __weak;

/* The verifier knows the answers, and removes the code that cannot run. */
#define bpf_pmu_has_batch()		bpf_ksym_exists(bpf_perf_event_read_batch)
#define bpf_pmu_has_gates()		bpf_ksym_exists(bpf_perf_event_sample_enable)
#define bpf_pmu_has_at_probe()		bpf_ksym_exists(bpf_branch_snapshot_at_probe)

/* For a snapshot that is as of the probe where it can be, and is otherwise an ordinary one. */
#define BPF_PMU_AT_PROBE		(bpf_pmu_has_at_probe() ? BPF_F_BRANCH_AT_PROBE : 0)

#else /* a loader */

#include <unistd.h>
#include <bpf/bpf.h>

/**
 * bpf_pmu_try_map_flags() - does the kernel take these flags for a perf event array?
 * @flags:	such as BPF_F_SAMPLE_GATE
 *
 * Return: 0, -EINVAL if it lacks one of them, or another error, as for a lack of privilege.
 */
static inline int bpf_pmu_try_map_flags(__u32 flags)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = flags);
	int fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, 4, 4, 1, &opts);

	return fd < 0 ? fd : close(fd);
}

/**
 * bpf_pmu_try_no_preempt() - does the kernel take BPF_F_NO_PREEMPT for this type of program?
 * @type:	for a tracing program, which needs a target to load, BPF_PROG_TYPE_RAW_TRACEPOINT
 *
 * Return: 0, -EINVAL if it lacks the flag, -EOPNOTSUPP with PREEMPT_RT, or another error.
 */
static inline int bpf_pmu_try_no_preempt(enum bpf_prog_type type)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .prog_flags = BPF_F_NO_PREEMPT);
	const struct bpf_insn nothing[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int fd = bpf_prog_load(type, NULL, "GPL", nothing, 2, &opts);

	return fd < 0 ? fd : close(fd);
}

#endif /* __BPF__ */

#endif /* __BPF_PMU_H */
