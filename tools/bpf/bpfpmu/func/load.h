/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the programs of "bpfpmu func". */
#ifndef BPFPMU_FUNC_LOAD_H
#define BPFPMU_FUNC_LOAD_H

#include "bpf/follow.h"
#include "lib/calibrate.h"
#include "lib/counters.h"

#include "func/func.skel.h"

/* Exits if they do not load.  The numbers of rows and sites in @set follow from @targets. */
struct func_bpf *load_func(const struct targets *targets, const struct counter *counters,
			   struct func_settings set);

/* The programs and maps, as the library wants them. */
struct meter meter_of(struct func_bpf *skel);

#endif /* BPFPMU_FUNC_LOAD_H */
