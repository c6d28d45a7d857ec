/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu stat". */
#ifndef BPFPMU_STAT_PRINT_H
#define BPFPMU_STAT_PRINT_H

#include "stat/rows.h"

/* Is the row's count of @event a count, even if that is 0? */
bool is_counted(const struct stat_row *row, int event);

/* The name of a row's task, which the tasks without a row of their own have too. */
const char *row_comm(const struct stat_row *row);

/* The ratio whose JSON key is @key, or -1 if it is not known. */
double ratio_in_row(const struct stat_report *report, const struct stat_row *row, const char *key);

void print_stat(const struct stat_report *report, double seconds);

#endif /* BPFPMU_STAT_PRINT_H */
