/* SPDX-License-Identifier: GPL-2.0 */
/* From a snapshot to the branches of one call. */
#ifndef BPFPMU_WHY_PATH_H
#define BPFPMU_WHY_PATH_H

#include "lib/ksyms.h"
#include "why/why.h"

struct path {
	int error;
	__u64 count;
	char comm[17];
	bool whole;				/* it starts at the function's entry */
	int nr_branches;
	struct branch branches[MAX_BRANCHES];	/* the oldest first */
};

/* Leave out what is the probe's, the caller's, a thunk's or an interrupt's. */
struct path make_path(const struct failure *failure, const struct ksym *function);

bool same_path(const struct path *a, const struct path *b);

/* Is it in one of the thunks that stand in for a return or an indirect branch? */
bool is_thunk(__u64 address);

/* Is it in @function, or in the part that the compiler has moved out of the way? */
bool is_in(__u64 address, const struct ksym *function);

#endif /* BPFPMU_WHY_PATH_H */
