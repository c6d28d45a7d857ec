/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons for which a figure may lack something, and how each format names them. */
#ifndef BPFPMU_LIB_GAPS_H
#define BPFPMU_LIB_GAPS_H

#include "lib/memory.h"

/* The functions below take a set of these. */
enum gap {
	GAP_OTHER_PMU	= 1 << 0,	/* tasks ran where the event's PMU is not */
	GAP_CPU		= 1 << 1,	/* a CPU came or went, or had no counter */
	GAP_TASK	= 1 << 2,	/* a fork or an exec was not followed */
	GAP_PROBE	= 1 << 3,	/* the kernel skipped a probe */
	GAP_NO_PATH	= 1 << 4,	/* a failure's branches were not recorded, or not kept */
	GAP_MOVE	= 1 << 5,	/* a task may have changed its cgroup while it ran */
};

/* One word, for programs. */
const char *gap_key(enum gap gap);

/* "  (incomplete: ...)" for a table's line, or nothing. */
void out_gaps(unsigned int gaps);

/* One field, with spaces between the keys. */
void csv_gaps(unsigned int gaps);

/* The member "incomplete": a list of the keys. */
void json_gaps(unsigned int gaps);

#endif /* BPFPMU_LIB_GAPS_H */
