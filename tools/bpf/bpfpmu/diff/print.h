/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu diff". */
#ifndef BPFPMU_DIFF_PRINT_H
#define BPFPMU_DIFF_PRINT_H

#include "diff/changes.h"
#include "lib/error.h"

extern const char * const figure_names[NR_FIGURES];

/* @limit is that of --fail-above, or INFINITY. */
void print_changes(const struct entries *entries, const struct changes *changes, double limit);

/* For the first event. */
__checked struct error *draw_changes(const struct entries *entries, const struct changes *changes,
				     const char *path);

#endif /* BPFPMU_DIFF_PRINT_H */
