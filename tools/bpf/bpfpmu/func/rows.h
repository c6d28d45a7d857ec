/* SPDX-License-Identifier: GPL-2.0 */
/* What "bpfpmu func" has found, function by function. */
#ifndef BPFPMU_FUNC_ROWS_H
#define BPFPMU_FUNC_ROWS_H

#include "func/results.h"

/* Call it as the tasks start to be followed. */
void start_results(struct measurement *run);

/*
 * One for each function, of the calls since the last time.  All get the @gaps.  The next call
 * frees them.
 */
struct func_result *take_results(struct measurement *run, unsigned int gaps, bool last);

/* Notices on whatever the results so far have lacked, or have been marked with. */
void explain_results(const struct measurement *run);

#endif /* BPFPMU_FUNC_ROWS_H */
