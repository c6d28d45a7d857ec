/* SPDX-License-Identifier: GPL-2.0 */
/* What has changed from one side to the other, and whether that is more than noise. */
#ifndef BPFPMU_DIFF_CHANGES_H
#define BPFPMU_DIFF_CHANGES_H

#include "diff/entries.h"

enum verdict { IS_SAME, IS_NOISE, IS_UP, IS_DOWN, IS_NEW, IS_GONE, IS_UNCOUNTED };

/* One figure of one entry.  What is not known is NAN. */
struct change {
	const struct entry *entry;
	int event;
	enum figure figure;
	double values[NR_SIDES];
	double amount, noise;
	double percent;		/* of the old value; for BY_SELF, of the root's old mean */
	enum verdict verdict;
};

/* By event.  For each: a tree's selfs, and then the others; each of the two largest first. */
struct changes {
	struct change *at;
	int count;
};

struct changes find_changes(const struct entries *entries);

/* The self of a node, even of one that neither side has. */
struct change change_of_self(const struct entries *entries, const struct entry *entry, int event);

/* Is it further from zero than its noise, so far as that is known? */
bool stands_out(const struct change *change);

/* Has a call of a function or a root, or a row of stat, gone up by more than @percent? */
bool is_regression(const struct change *change, double percent);

#endif /* BPFPMU_DIFF_CHANGES_H */
