/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of pmu_bench share. */
#ifndef BPF_PMU_BENCH_H
#define BPF_PMU_BENCH_H

#include "events.h"
#include "progs.h"

/* The median of so many leaves out the first hit, and interrupts. */
#define HITS	21

/* A pinned event that costs are counted in. */
struct meter {
	const char *unit;
	struct perf_event_attr attr;
};

/* Ends with one that has no unit. */
extern const struct meter *meters;

/* Sorts its HITS values. */
long median(long *values);

/* Print one figure. */
void report(const char *unit, const char *name, long value);

/* Say on standard error why some figures are missing. */
void leave_out(const char *what, const char *why);

void add_part(const char *name, void (*run)(void));

/* Define a part, which the command line can name.  Other files can add to it. */
#define PART(name)							\
	static void part_##name(void);					\
	static void __attribute__((constructor)) add_##name(void)	\
	{								\
		add_part(#name, part_##name);				\
	}								\
	static void part_##name(void)

#endif /* BPF_PMU_BENCH_H */
