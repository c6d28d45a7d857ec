/* SPDX-License-Identifier: GPL-2.0 */
/* What follow.bpf.h and lib/session.c share. */
#ifndef BPFPMU_BPF_FOLLOW_H
#define BPFPMU_BPF_FOLLOW_H

/* A followed task's value in the map "followed". */
enum follow_state {
	FOLLOW_NOW = 1,
	FOLLOW_AFTER_EXEC,
};

#define FOLLOW_MAX_CPUS	8192

/* The section .data.follow. */
struct follow {
	__u64 tasks_missed;
	__u8 started;
	__u8 all_tasks;
	__u8 skip_cpu[FOLLOW_MAX_CPUS];
};

#endif /* BPFPMU_BPF_FOLLOW_H */
