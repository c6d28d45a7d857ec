/* SPDX-License-Identifier: GPL-2.0 */
/* Tables with two halves: the programs fill one while user space empties the other. */
#ifndef BPFPMU_LIB_HALVES_H
#define BPFPMU_LIB_HALVES_H

#include "lib/memory.h"

/* Wait for the programs that are running now to finish. */
void wait_for_programs(void);

/*
 * Turn the programs to the other half, and return the one that they have left.  Each
 * of @halves is the variable by which some programs choose; all have the same value.
 * It waits for the programs that are running.
 */
__u32 swap_halves(__u32 * const *halves, int count);

#endif /* BPFPMU_LIB_HALVES_H */
