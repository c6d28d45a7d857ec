/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of "bpfpmu stat": what each task, CPU or cgroup has counted. */
#ifndef BPFPMU_STAT_ROWS_H
#define BPFPMU_STAT_ROWS_H

#include "lib/events.h"
#include "stat/cgroups.h"
#include "stat/ledger.h"

#define ANY	(-1)

/* Shares, added up.  The first four are as in a share. */
struct stat_sum {
	__u64 count, enabled, waiting, absent;
	__u64 estimate;		/* for the shares that have been scaled by themselves */
	struct share pool;	/* the others, which are too short for that */
};

struct stat_row_key {
	int cgroup;
	int cpu;		/* or ANY */
	int pid, tid;		/* STAT_NO_PID for the tasks that have no row of their own */
	__u64 start_time;
};

struct stat_row {
	struct stat_row_key key;
	char comm[STAT_COMM_SIZE];
	bool gone;		/* for Prometheus: its task has ended */
	/* These are for each event. */
	unsigned int *gaps;	/* see lib/gaps.h */
	struct stat_sum sums[];
};

/* Zero it, and set @nr_events. */
struct stat_rows {
	int nr_events;
	struct stat_row **rows;
	int count;
	void *tree;
};

struct stat_report {
	const struct event_list *events;
	struct cgroups *cgroups;
	struct stat_rows rows;
};

/* Adds the row if it is new. */
struct stat_row *row_of(struct stat_rows *rows, struct stat_row_key key);

/* The same for one that is not of a task. */
struct stat_row *whole_row(struct stat_rows *rows, int cgroup, int cpu);

/* An order in which no two rows are equal. */
int compare_row_keys(const void *left, const void *right);

void clear_rows(struct stat_rows *rows);

struct share share_since(const struct share *before, const struct share *now);

/* To scale a busy CPU's count by an idle one's time would be wrong, so @alone keeps it apart. */
void add_share(struct stat_sum *sum, const struct share *share, bool alone);

/* Of @more's count, only its scaled value is kept. */
void add_sum(struct stat_sum *sum, const struct stat_sum *more);

/* The time for which the event had a counter. */
__u64 running_time(const struct stat_sum *sum);

/* The row's CPU time, whether the event's PMU was there or not. */
__u64 wanted_time(const struct stat_sum *sum);

/* The count, scaled up to the time on CPUs that have the event.  Other cores count otherwise. */
__u64 scaled_count(const struct stat_sum *sum);

#endif /* BPFPMU_STAT_ROWS_H */
