/* SPDX-License-Identifier: GPL-2.0 */
/* The vendors' names for the events of their cores, from perf's tables. */
#ifndef BPFPMU_LIB_VENDOR_H
#define BPFPMU_LIB_VENDOR_H

#include "lib/memory.h"

struct vendor_event {
	const char *name;
	const char *pmu;	/* such as cpu_atom, or "" for any */
	const char *terms;
	const char *scale;	/* followed by the unit; or "" */
};

struct vendor_table {
	const char *cpu_id;
	const char *model;	/* NULL if perf has no table for the id */
	struct vendor_event *events;
	int count;
};

/* For the kind of core that @cpu is.  As in perf, PERF_CPUID overrides its id. */
struct vendor_table read_vendor_table(int cpu);

#endif /* BPFPMU_LIB_VENDOR_H */
