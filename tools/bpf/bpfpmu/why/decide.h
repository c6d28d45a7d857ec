/* SPDX-License-Identifier: GPL-2.0 */
/* What has made one call return as it did. */
#ifndef BPFPMU_WHY_DECIDE_H
#define BPFPMU_WHY_DECIDE_H

#include "why/search.h"

struct reason {
	enum {
		BY_CONDITION,	/* at @address */
		BY_CALLEE,	/* which ends @stretch, and is called at @address, or 0 */
		BY_UNSEEN,	/* which is called at @address, in @stretch */
		BY_ARGUMENT,	/* number @goal.argument was the errno */
		BY_DATA,	/* no condition has chosen it: it was in memory */
		BY_UNKNOWN,
	} kind;
	__u64 address;
	int stretch;
	struct goal goal;	/* for the function that is called */
	__u64 tested;		/* where a condition has made another value of its result; or 0 */
};

/* Each way that fits the evidence has one of these reasons.  So only a single one is a verdict. */
struct reasons {
	struct reason *at;
	int count;
	bool watched;		/* a watch was part of the evidence */
};

/* If there are several, it also adds watches that will tell them apart the next time. */
struct reasons find_reasons(const struct frame *frame, struct goal goal);

/* The errno that is to be explained, or 0 if that is another value. */
int error_of_goal(const struct goal *goal);

#endif /* BPFPMU_WHY_DECIDE_H */
