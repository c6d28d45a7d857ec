/* SPDX-License-Identifier: GPL-2.0 */
/* The ratios that are shown when both of their events are counted. */
#ifndef BPFPMU_LIB_RATIOS_H
#define BPFPMU_LIB_RATIOS_H

#include "lib/events.h"

struct ratio {
	int of, per;	/* PERF_COUNT_HW_* */
	const char *key, *unit;
	bool percent;
};

/* The ratio that @upper and @lower make, or NULL. */
const struct ratio *ratio_of(const struct event *upper, const struct event *lower);

/* As the comment at the end of a table's line. */
void out_ratio(const struct ratio *ratio, double value);

/*
 * As a key of a JSON object, unless @ratio is NULL or another event has given that key.
 * @given keeps track of those, and starts at 0 for each object.
 */
void json_ratio(const struct ratio *ratio, double value, unsigned int *given);

#endif /* BPFPMU_LIB_RATIOS_H */
