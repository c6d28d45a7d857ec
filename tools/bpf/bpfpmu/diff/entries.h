/* SPDX-License-Identifier: GPL-2.0 */
/* The functions, nodes or rows of two files, matched by name, with their figures on each side. */
#ifndef BPFPMU_DIFF_ENTRIES_H
#define BPFPMU_DIFF_ENTRIES_H

#include "diff/input.h"

enum side { OLD, NEW, NR_SIDES };

enum figure {
	BY_MEDIAN, BY_MIN, BY_MEAN,	/* of a call */
	BY_SELF,			/* of a node, for each call of its root */
	BY_TOTAL,			/* of a row of stat */
	NR_FIGURES
};

/* One figure, summed over the runs that have it. */
struct estimate {
	int runs;
	double sum, squares;
	double noise;			/* what each run can tell of its own; NAN if nothing */
};

/* What the rows of one run add up to, for one event. */
struct sums {
	double calls, total, self, sum, squares, min, spread, drift;
	double median, median_error;	/* NAN unless one row had all the calls */
	double variance;		/* of the sum of its children's calls */
};

struct entry {
	const char *name;		/* without a compiler's suffix */
	struct entry *parent, *root;	/* in a tree; otherwise NULL and itself */
	struct entry **children;
	int nr_children, depth;
	struct entry_side {
		bool present;
		double calls;		/* in all runs */
	} sides[NR_SIDES];
	struct entry_event {
		struct estimate figures[NR_SIDES][NR_FIGURES];
		bool uncounted;		/* in some run */
		json_t *doubts;		/* an object, whose keys are marks and the like; or NULL */
		struct sums run;
	} *events;

	/* These are private, and of the run that is being added. */
	bool in_run;
	double calls, nested, children_calls;
};

/* Set the first three, and add both sides.  A parent comes before its children. */
struct entries {
	enum kind kind;
	const char **event_names;
	int nr_events;
	struct entry **at;
	int count;
	int runs[NR_SIDES];
	json_t *by_key;
};

void add_side(struct entries *entries, enum side side, const struct input *input);

#endif /* BPFPMU_DIFF_ENTRIES_H */
