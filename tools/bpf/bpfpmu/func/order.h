/* SPDX-License-Identifier: GPL-2.0 */
/* The order of results, by --sort. */
#ifndef BPFPMU_FUNC_ORDER_H
#define BPFPMU_FUNC_ORDER_H

#include "func/results.h"

/* @key can be NULL, for the first event's total.  Exits if it means nothing. */
void choose_order(const char *key, const struct event_list *events);

/* The event that the key is of, and that an output with room for only one is to show. */
int chosen_event(void);

/* Negative if @a comes first. */
int compare_results(const struct func_result *a, const struct func_result *b);

#endif /* BPFPMU_FUNC_ORDER_H */
