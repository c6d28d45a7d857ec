/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu why", in each format. */
#ifndef BPFPMU_WHY_PRINT_H
#define BPFPMU_WHY_PRINT_H

#include "why/decide.h"

/* @decide: the paths have every taken branch.  Sorts them. */
void print_paths(const char *function, const char *only_error, __u64 calls, struct path *paths,
		 int count, bool decide, double seconds);

#endif /* BPFPMU_WHY_PRINT_H */
