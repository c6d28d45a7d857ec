/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu func", in each format. */
#ifndef BPFPMU_FUNC_PRINT_H
#define BPFPMU_FUNC_PRINT_H

#include "func/results.h"

/* Sorts @results. */
void print_func_results(struct func_result *results, int count, const struct event_list *events,
			double seconds);

#endif /* BPFPMU_FUNC_PRINT_H */
