/* SPDX-License-Identifier: GPL-2.0 */
/* What has been found of one function, or of one node of a tree. */
#ifndef BPFPMU_FUNC_RESULTS_H
#define BPFPMU_FUNC_RESULTS_H

#include "func/measure.h"

struct func_result {
	const struct function *function;
	struct tables sum;		/* of one tally */
	__u64 unfinished;		/* still running at the end */
	unsigned int gaps;		/* of enum gap */
	/* In the order of the command line. */
	struct event_result {
		const struct cell *cell;
		const struct hist *hist;	/* or NULL */
		__u64 calls;		/* that it was counted in */
		__u64 total, self;
		struct statistics statistics;
		__s64 spread, drift;
		unsigned int marks;
		bool counting;		/* on any CPU */
	} events[MAX_EVENTS];
};

/* The tables of the calls since the last time.  @in_use is as for take_tables(). */
struct tables take_report(struct measurement *run, const __u32 *in_use);

/*
 * Fill in @result->events from its sum.  @slack is by how many instructions its calls can be out
 * in all, for what is known of the sites.
 */
void judge_result(const struct measurement *run, struct func_result *result, double slack);

/* Notices on whatever the results so far have lacked, or have been marked with. */
void explain_judgements(const struct measurement *run);

#endif /* BPFPMU_FUNC_RESULTS_H */
