/* SPDX-License-Identifier: GPL-2.0 */
/* The PMUs, and the terms of their events, as sysfs describes them. */
#ifndef BPFPMU_PMUS_H
#define BPFPMU_PMUS_H

#include <linux/perf_event.h>
#include <perf/cpumap.h>

#include "util.h"

#define MAX_CORE_PMUS	4

struct pmu {
	const char *name, *path;
	__u32 type;
	struct perf_cpu_map *cpus;	/* NULL for all */
};

/* Those of the CPU's cores: none, one, or on a hybrid CPU several. */
const struct pmu *core_pmus(int *count);

/* A usage error unless there is such a PMU, and it counts for each CPU apart. */
struct pmu find_pmu(const char *name);

bool pmu_has_alias(const struct pmu *pmu, const char *name);

/* Set @attr as "event=0x3c,edge" says.  A name= term goes to @name, if not NULL. */
void pmu_apply_terms(const struct pmu *pmu, const char *terms, struct perf_event_attr *attr,
		     const char **name);

/* Such as "0-3,8". */
const char *format_cpus(const struct perf_cpu_map *cpus);

#endif /* BPFPMU_PMUS_H */
