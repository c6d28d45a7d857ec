/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu func", in each format. */
#ifndef BPFPMU_FUNC_PRINT_H
#define BPFPMU_FUNC_PRINT_H

#include "bpf/calls.h"
#include "lib/events.h"
#include "lib/targets.h"

struct func_result {
	const struct function *function;
	__u64 calls, lost;
	__u64 unfinished;		/* still running at the end */
	const struct cell *cells;	/* one for each event */
	const struct hist *hists;	/* likewise, or NULL */
};

/* @counting says of each event whether any CPU counts it.  Sorts @results. */
void print_func_results(struct func_result *results, int count, const struct event_list *events,
			const bool *counting, double seconds);

#endif /* BPFPMU_FUNC_PRINT_H */
