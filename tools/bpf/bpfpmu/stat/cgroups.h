/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups of -G. */
#ifndef BPFPMU_STAT_CGROUPS_H
#define BPFPMU_STAT_CGROUPS_H

#include "lib/memory.h"

struct cgroups {
	const char **names;
	__u64 *ids;
	int count;
};

/* @list has paths in the cgroup v2 tree between commas, or is NULL.  Exits on a bad one. */
struct cgroups find_cgroups(const char *list);

#endif /* BPFPMU_STAT_CGROUPS_H */
