/* SPDX-License-Identifier: GPL-2.0 */
/* The ratios that are shown when both of their events are counted. */
#ifndef BPFPMU_RATIOS_H
#define BPFPMU_RATIOS_H

#include "events.h"

#define NR_RATIOS	3

struct ratio {
	int of, per;	/* PERF_COUNT_HW_* */
	const char *key, *unit;
	bool percent;
};

extern const struct ratio ratios[NR_RATIOS];

/* The ratio that @upper and @lower make, or NULL. */
const struct ratio *ratio_of(const struct event *upper, const struct event *lower);

/* As the comment at the end of a table's line. */
void out_ratio(const struct ratio *ratio, double value);

#endif /* BPFPMU_RATIOS_H */
