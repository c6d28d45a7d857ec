/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu why", in each format. */
#ifndef BPFPMU_WHY_PRINT_H
#define BPFPMU_WHY_PRINT_H

#include "why/decide.h"

/* What one report covers. */
struct why_summary {
	const char *function;
	const char *only_error;		/* or NULL */
	__u64 calls;
	__u64 no_path;			/* failures that are in none of the paths */
	unsigned int gaps;		/* see lib/gaps.h */
};

/* @decide: the paths have every taken branch.  Sorts them. */
void print_paths(const struct why_summary *summary, struct path *paths, int count, bool decide,
		 double seconds);

#endif /* BPFPMU_WHY_PRINT_H */
