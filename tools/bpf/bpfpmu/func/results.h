/* SPDX-License-Identifier: GPL-2.0 */
/* What "bpfpmu func" has found, function by function. */
#ifndef BPFPMU_FUNC_RESULTS_H
#define BPFPMU_FUNC_RESULTS_H

#include "lib/calibrate.h"
#include "lib/counters.h"
#include "lib/rivals.h"

/* A run, once its probes are attached. */
struct measurement {
	struct event_list events;
	struct counter *counters;
	int first_event;		/* see classify_events() */
	struct targets targets;
	struct meter meter;
	struct probes probes;
	struct calibration calibration;
	struct rivals rivals;
};

struct func_result {
	const struct function *function;
	struct tables sum;		/* of its rows */
	__u64 unfinished;		/* still running at the end */
	unsigned int gaps;		/* of enum gap */
	struct event_result {
		const struct cell *cell;
		const struct hist *hist;	/* or NULL */
		__u64 calls;		/* that it was counted in */
		__s64 spread;
		unsigned int marks;
		bool counting;		/* on any CPU */
	} events[MAX_EVENTS];
};

/* Call it as the tasks start to be followed. */
void start_results(struct measurement *run);

/*
 * One for each function, of the calls since the last time.  All get the @gaps.  The next call
 * frees them.
 */
struct func_result *take_results(struct measurement *run, unsigned int gaps, bool last);

/* Notices on whatever the results so far have lacked, or have been marked with. */
void explain_results(const struct measurement *run);

#endif /* BPFPMU_FUNC_RESULTS_H */
