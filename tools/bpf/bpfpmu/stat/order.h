/* SPDX-License-Identifier: GPL-2.0 */
/* The order of the rows of "bpfpmu stat", by --sort and --top. */
#ifndef BPFPMU_STAT_ORDER_H
#define BPFPMU_STAT_ORDER_H

#include "stat/print.h"

/* Exits if the key means nothing for these events. */
void choose_row_order(const struct event_list *events);

/* With neither option: by cgroup, then CPU, then the first event's count, downwards. */
void sort_rows(struct stat_report *report);

#endif /* BPFPMU_STAT_ORDER_H */
