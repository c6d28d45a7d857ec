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

/* The programs of which one must run to end a region. */
#define GATE_MAX_ENDS	2

struct gate_settings {
	bool has_gates;
	bool system_scope;
	bool one_function;	/* --gate, and not --gate-begin and --gate-end */
	bool in_user_space;	/* a uprobe begins the region */
	bool suspends;		/* and goroutines or fibers can take it off its thread */
	bool all_tasks;
	bool per_cpu;
	bool inherit;
	bool preemptible;	/* some program that begins or ends a region is */
	bool own_guards;	/* the end programs have them, and can be preempted */
	bool begin_shares_guard;
	__u32 nr_cpus;
	__u32 nr_events;
	__u64 shared_guard;	/* its address, if the end program needs it */
	__u64 return_probe;	/* where a call returns to, if a kretprobe must see it */
};

#endif /* PERF_UTIL_BPF_SKEL_GATE_DATA_H */
