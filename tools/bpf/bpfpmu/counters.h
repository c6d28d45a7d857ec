/* SPDX-License-Identifier: GPL-2.0 */
/* Events that are open, and pinned, on every CPU that has them. */
#ifndef BPFPMU_COUNTERS_H
#define BPFPMU_COUNTERS_H

#include "events.h"

struct counter {
	const struct event *event;
	int *fds;	/* for each possible CPU; -1 where it is not open */
};

int possible_cpus(void);

/* Returns a descriptor, or -errno. */
int open_attr(struct perf_event_attr attr, int pid, int cpu, int group);

/* Why opening @attr gave @error, and what to do about it. */
const char *open_remedy(const struct perf_event_attr *attr, int error);

/* Does @attr, an event that any code must advance, move when this thread runs? */
bool really_counts(struct perf_event_attr attr);

/* Exits unless all of the events open, and fit the PMU together. */
struct counter *open_counters(const struct event_list *list);

/* On how many CPUs the event is open and has a counter. */
int cpus_counting(const struct counter *counter);

/* Name the CPUs that are online now, and on which the event is not counting. */
void report_cpus_left_out(const struct counter *counter);

#define DEAD_PMU_REMEDY	"In a virtual machine, see that the host's PMU works and is passed on."

#endif /* BPFPMU_COUNTERS_H */
