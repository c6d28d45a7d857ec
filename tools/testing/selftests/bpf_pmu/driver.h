/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPF_PMU_DRIVER_H
#define BPF_PMU_DRIVER_H

#include "pace.h"

/* What a program has seen of the event in slot 0, from inside perf's own code. */
struct glimpses {
	__u64 good;
	__u64 busy;
	__u64 other_errors;
	__u64 times_differed;	/* enabled and running */
	__u64 last_count;
	struct pace pace;
	__s64 floor, ceiling;	/* what the readings allow for the count less the time */
};

#endif /* BPF_PMU_DRIVER_H */
