/* SPDX-License-Identifier: GPL-2.0 */
/* The CPUs' recorder of branches.  These functions exit if they fail. */
#ifndef BPFPMU_WHY_RECORDER_H
#define BPFPMU_WHY_RECORDER_H

#include "lib/counters.h"

#define WITHOUT_LBR	"Without an LBR, a failure may have to come again for its line."

/* From the kinds of --branches to PERF_SAMPLE_BRANCH_*. */
__u64 parse_branches(const char *text);

/* Unless it is @required, this says why there is none, and returns NULL. */
const struct counter *start_recorder(__u64 filter, bool required);

#endif /* BPFPMU_WHY_RECORDER_H */
