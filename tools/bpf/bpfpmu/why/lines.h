/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Causes are found by instruction, and reported by source line.  To read the debug file takes
 * seconds, which would hold up the watches, so this waits for a report.
 */
#ifndef BPFPMU_WHY_LINES_H
#define BPFPMU_WHY_LINES_H

#include "why/causes.h"

/* Settle what one line settles, and merge those that come to the same.  Returns how many remain. */
int merge_by_line(struct cause **causes, int count);

#endif /* BPFPMU_WHY_LINES_H */
