/* SPDX-License-Identifier: GPL-2.0 */
/* A result as text, and as the parts of a row that "func" and "tree" share. */
#ifndef BPFPMU_FUNC_FIGURES_H
#define BPFPMU_FUNC_FIGURES_H

#include "func/results.h"
#include "lib/ratios.h"

#define FIGURE		48

/* One event of one result.  What is not known is empty. */
struct figures {
	bool counted;
	char total[FIGURE], self[FIGURE], mean[FIGURE], median[FIGURE], min[FIGURE], max[FIGURE];
	char spread[FIGURE];
	double percent;			/* of the calls, in which it was counted */
	const struct ratio *ratio;	/* if it is the upper part of one */
	double ratio_value;
	unsigned int ratio_marks;	/* those of its lower part */
};

/* JSON has the counts themselves, and the others have them in the event's unit. */
struct figures figures_of(const struct func_result *result, int event);

const char *or_else(const char *text, const char *otherwise);

/* The percentage that @result has of @root's total, or -1. */
double share_of(const struct func_result *result, const struct func_result *root, int event);

/* The members of a row.  With a @root, each event has its share of that. */
void json_result(const struct func_result *result, const struct func_result *root, double seconds);

/* The fields of a row.  The last four are there if they say anything, or with @all. */
void csv_result(const struct func_result *result, int event, double seconds, bool all);

/* The lines of a histogram, for a table. */
void print_hist(const struct func_result *result, int event);

#endif /* BPFPMU_FUNC_FIGURES_H */
