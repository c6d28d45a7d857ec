/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_UTIL_BPF_SKEL_GATE_DATA_H
#define PERF_UTIL_BPF_SKEL_GATE_DATA_H

/* What a user function is to the gate. */
enum gate_use {
	GATE_BEGINS_AT_ENTRY	= 1 << 0,
	GATE_BEGINS_AT_RETURN	= 1 << 1,
	GATE_ENDS_AT_ENTRY	= 1 << 2,
	GATE_ENDS_AT_RETURN	= 1 << 3,
};

struct gate_settings {
	bool has_gates;
	bool system_scope;
	bool one_function;	/* --gate, and not --gate-begin and --gate-end */
	bool in_user_space;	/* a uprobe begins the region */
	bool suspends;		/* and goroutines or fibers can take it off its thread */
	bool all_tasks;
	bool per_cpu;
	bool inherit;
	__u32 nr_cpus;
	__u32 nr_events;
	__u64 pid_ns_dev;	/* perf's, or zero for the initial one */
	__u64 pid_ns_ino;
};

#endif /* PERF_UTIL_BPF_SKEL_GATE_DATA_H */
