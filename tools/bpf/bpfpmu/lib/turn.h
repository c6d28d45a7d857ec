/* SPDX-License-Identifier: GPL-2.0 */
/* Taking turns with every other bpfpmu on this kernel, whatever container it is in. */
#ifndef BPFPMU_LIB_TURN_H
#define BPFPMU_LIB_TURN_H

#include <stdbool.h>

/*
 * Wait for all that have asked before.  Closing @ticket ends the turn.  Returns false if this
 * process cannot see the others, or one of them has stopped: it then goes ahead regardless.
 */
bool wait_for_turn(int *ticket);

#endif /* BPFPMU_LIB_TURN_H */
