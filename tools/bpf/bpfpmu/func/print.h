/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu func". */
#ifndef BPFPMU_FUNC_PRINT_H
#define BPFPMU_FUNC_PRINT_H

#include "func/results.h"

/* It sorts them. */
void print_func_results(struct func_result *results, int all, double seconds);

#endif /* BPFPMU_FUNC_PRINT_H */
