/* SPDX-License-Identifier: GPL-2.0 */
/* What follower.bpf.c and user space share. */
#ifndef BPFPMU_STAT_STAT_H
#define BPFPMU_STAT_STAT_H

#include <linux/bpf.h>

#define STAT_MAX_TASKS		16384
#define STAT_MAX_CGROUP_DEPTH	32
#define STAT_COMM_SIZE		16

/* A pid that this namespace cannot see. */
#define STAT_NO_PID		(-1)

enum stat_split {
	SPLIT_NONE,
	SPLIT_PROCESS,
	SPLIT_THREAD,
};

struct stat_settings {
	__u32 pid_namespace;	/* its inode, or 0 for the initial one */
	__u8 split;
	__u8 per_cpu;
	__u8 by_cgroup;
	__u8 has_read_value;
};

/*
 * @waiting is the part of @enabled in which the event had no counter.  It stays 0
 * unless there is multiplexing, so a copy that races with an update shows none.
 * @absent is further time, on CPUs where the event does not count at all.
 */
struct stat_sum {
	__u64 count, enabled, waiting, absent;
};

struct stat_cpu_state {
	struct bpf_perf_event_value done;
	__u64 timed_until;	/* while @absent; 0 at first */
	__u8 absent;		/* the event does not count here, so only time is charged */
	__u8 busy;
};

struct stat_task_key {
	__u64 start_time;	/* tells it from a later task with its id */
	__u32 global_id;
	__u32 cgroup;
	__u32 cpu;
	__u32 half;
};

struct stat_task {
	struct stat_sum sum;
	__s32 pid, tid;
	char comm[STAT_COMM_SIZE];
};

#endif /* BPFPMU_STAT_STAT_H */
