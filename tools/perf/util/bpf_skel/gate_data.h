/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_UTIL_BPF_SKEL_GATE_DATA_H
#define PERF_UTIL_BPF_SKEL_GATE_DATA_H

struct gate_settings {
	bool has_gates;
	bool system_scope;
	bool one_function;	/* --gate, and not --gate-begin and --gate-end */
	bool in_user_space;	/* a uprobe begins the region */
	bool all_tasks;
	bool per_cpu;
	bool inherit;
	__u32 nr_cpus;
	__u32 nr_events;
	__u64 pid_ns_dev;	/* perf's, or zero for the initial one */
	__u64 pid_ns_ino;
};

#endif /* PERF_UTIL_BPF_SKEL_GATE_DATA_H */
