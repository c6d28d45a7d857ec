/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu func", in each format. */
#ifndef BPFPMU_FUNC_PRINT_H
#define BPFPMU_FUNC_PRINT_H

#include "lib/events.h"
#include "lib/tables.h"
#include "lib/targets.h"

struct func_result {
	const struct function *function;
	struct tables sum;		/* of its rows */
	__u64 unfinished;		/* still running at the end */
};

/* @counting says of each event whether any CPU counts it.  Sorts @results. */
void print_func_results(struct func_result *results, int count, const struct event_list *events,
			const bool *counting, double seconds);

#endif /* BPFPMU_FUNC_PRINT_H */
