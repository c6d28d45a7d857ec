/* SPDX-License-Identifier: GPL-2.0 */
/* The PMUs, and the terms of their events, as sysfs describes them. */
#ifndef BPFPMU_LIB_PMUS_H
#define BPFPMU_LIB_PMUS_H

#include <linux/perf_event.h>

#include "lib/cpus.h"

#define MAX_CORE_PMUS	4

struct pmu {
	const char *name, *path;
	__u32 type;
	struct perf_cpu_map *cpus;	/* NULL for all */
};

/* Those of the CPU's cores: none, one, or on a hybrid CPU several. */
const struct pmu *core_pmus(int *count);

/* A usage error unless there is such a PMU, and it counts for each CPU apart. */
__checked struct error *find_pmu(const char *name, struct pmu *pmu);

bool pmu_has_alias(const struct pmu *pmu, const char *name);

/* Set @attr as "event=0x3c,edge" says.  A name= term goes to @name, if not NULL. */
__checked struct error *pmu_apply_terms(const struct pmu *pmu, const char *terms,
					struct perf_event_attr *attr, const char **name);

#endif /* BPFPMU_LIB_PMUS_H */
