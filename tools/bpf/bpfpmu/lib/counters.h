/* SPDX-License-Identifier: GPL-2.0 */
/* Events that are open, and pinned, on every CPU that has them. */
#ifndef BPFPMU_LIB_COUNTERS_H
#define BPFPMU_LIB_COUNTERS_H

#include "lib/events.h"

struct counter {
	const struct event *event;
	const struct perf_cpu_map *wanted;
	int *fds;	/* for each possible CPU; -1 where it is not open */
	const bool *was_online;
};

/* Why a CPU's share of an event is not in its count. */
enum left_out {
	COUNTED,
	LEFT_OUT_OTHER_PMU,
	LEFT_OUT_LATE,
	LEFT_OUT_NO_COUNTER,
	LEFT_OUT_STOPPED,
	NR_LEFT_OUT,
};

/* Returns a descriptor, or -errno. */
int open_attr(struct perf_event_attr attr, int pid, int cpu, int group);

/* Why opening @attr gave @error, and what to do about it. */
const char *open_remedy(const struct perf_event_attr *attr, int error);

/* Does @attr, an event that any code must advance, move when this thread runs? */
bool really_counts(struct perf_event_attr attr);

/*
 * Open @count events, which are one group or a lone event, on @cpu.  @fds gets -1 for one that
 * the CPU lacks, and for all if the CPU is offline.
 */
__checked struct error *open_group(const struct event *events, int count, int cpu, bool pinned,
				   int *fds);

/* Fails if the @count events of a group can never be on the PMU together. */
__checked struct error *check_group_fits(const struct event *events, int count);

/*
 * Fails if an event has no @wanted CPU, or opens and then does not count, or if a group does
 * not fit.  A weak group is broken up instead.
 */
__checked struct error *check_events_work(const struct event_list *list,
					  const struct perf_cpu_map *wanted);

/* Fails unless all of the events open, and fit the PMU together. */
__checked struct error *open_counters(const struct event_list *list,
				      const struct perf_cpu_map *wanted, struct counter **counters);

/* For an event that no task carries from one CPU to another: only on the @wanted ones. */
__checked struct error *open_where_wanted(const struct event *event,
					  const struct perf_cpu_map *wanted,
					  struct counter *counter);

/* Why an event has no variant for @cpu. */
enum left_out why_not_on(int cpu);

/* On how many CPUs the event is open and has a counter. */
int cpus_counting(const struct counter *counter);

/* Name the CPUs that are online now, and on which the event is not counting. */
void report_cpus_left_out(const struct counter *counter);

/* The same, given the reason for each possible CPU. */
void report_left_out(const struct event *event, const enum left_out *reasons);

#define DEAD_PMU_REMEDY	"In a virtual machine, see that the host's PMU works and is passed on."

#endif /* BPFPMU_LIB_COUNTERS_H */
