/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the programs of "bpfpmu func". */
#ifndef BPFPMU_FUNC_LOAD_H
#define BPFPMU_FUNC_LOAD_H

#include "bpf/follow.h"
#include "func/results.h"

#include "func/func.skel.h"

/*
 * For the events and the targets of @run, which gets its meter.  Exits if they do not load.
 * @set needs only what the user has chosen.
 */
struct func_bpf *load_func(struct measurement *run, struct func_settings set);

#endif /* BPFPMU_FUNC_LOAD_H */
