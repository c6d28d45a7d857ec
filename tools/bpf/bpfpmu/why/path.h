/* SPDX-License-Identifier: GPL-2.0 */
/* From snapshots to the branches that one function took. */
#ifndef BPFPMU_WHY_PATH_H
#define BPFPMU_WHY_PATH_H

#include "why/code.h"

/* Oldest first.  A branch from 0 stands for some that are missing. */
struct branches {
	struct branch *at;
	int count;
};

void add_branch(struct branches *list, struct branch branch);

/*
 * Add those of @way that came after a probe went on at @start, or at most @slack after it.
 * Unless @callee is 0, they end with the call of that function.
 */
void join_way(struct branches *list, const struct way *way, __u64 start, int slack, __u64 callee);

/* The end of a function's way from @start, as far back as a list of branches has it. */
struct path {
	struct branches taken;		/* its own, with its calls and its return */
	struct branches choices;	/* each condition or indirect jump, and what came next */
	bool whole;
};

struct path find_path(const struct branch *first, const struct branch *end,
		      const struct ksym *function, __u64 start, int slack);

/* For a recorder with a filter: all that is in the snapshot at a return, but for the probe's. */
struct branches filtered_path(const struct way *way, const struct ksym *function);

#endif /* BPFPMU_WHY_PATH_H */
