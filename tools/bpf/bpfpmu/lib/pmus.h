/* SPDX-License-Identifier: GPL-2.0 */
/* The PMUs, and the events that each has a name for, in sysfs or in its vendor's table. */
#ifndef BPFPMU_LIB_PMUS_H
#define BPFPMU_LIB_PMUS_H

#include <linux/perf_event.h>

#include "lib/cpus.h"
#include "lib/vendor.h"

#define MAX_CORE_PMUS	4

struct pmu {
	const char *name, *path;
	__u32 type;
	struct perf_cpu_map *cpus;	/* NULL for all */
	bool core;
	bool uncore;			/* it counts for several CPUs together */
};

struct alias {
	const char *terms;
	double scale;
	const char *unit;
};

const char *pmu_root(void);

/* Those of the cores come first. */
const struct pmu *all_pmus(int *count);

/* Those of the CPU's cores: none, one, or on a hybrid CPU several. */
const struct pmu *core_pmus(int *count);

/* One for each of those PMUs, and 1 if there is none. */
int kinds_of_core(void);

/* From 0.  It is -1 if no PMU of a hybrid CPU lists @cpu, which was then offline at the start. */
int kind_of_cpu(int cpu);

/* Keep this thread to one CPU of that kind.  Returns it, or -1 if it may run on none. */
int move_to_kind(int kind);

/* @pattern can be a glob, and can leave out a number at the end of the name. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);

/* The bits of a term, as in "config:0-7,32-35"; or NULL. */
char *pmu_format(const struct pmu *pmu, const char *term);

/* Empty unless it is a PMU of the cores. */
const struct vendor_table *pmu_vendor_table(const struct pmu *pmu);

/* Case is ignored.  As in perf, the vendor's table overrides sysfs. */
bool pmu_find_alias(const struct pmu *pmu, const char *name, struct alias *alias);

void pmu_list_aliases(const struct pmu *pmu, void (*take)(void *context, const char *name),
		      void *context);
void pmu_list_terms(const struct pmu *pmu, void (*take)(void *context, const char *name),
		    void *context);

#endif /* BPFPMU_LIB_PMUS_H */
