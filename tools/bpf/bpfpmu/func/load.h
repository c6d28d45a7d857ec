/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the programs that measure calls. */
#ifndef BPFPMU_FUNC_LOAD_H
#define BPFPMU_FUNC_LOAD_H

#include "func/measure.h"

/*
 * Load @skeleton, which is open, for the events and the targets of @run.  That gets its meter.
 * @set needs what the user has chosen, and the tallies.  Exits if the programs do not load.
 */
void load_programs(struct measurement *run, struct bpf_object_skeleton *skeleton,
		   struct func_settings set);

#endif /* BPFPMU_FUNC_LOAD_H */
