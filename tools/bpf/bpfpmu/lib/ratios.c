// SPDX-License-Identifier: GPL-2.0
/* Ratios of events.  See ratios.h. */
#include "lib/output.h"
#include "lib/ratios.h"

#define NR_RATIOS	3

static const struct ratio ratios[NR_RATIOS] = {
	{ PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, "ipc", "insn per cycle", false },
	{ PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, "cache_miss_rate",
	  "of cache refs", true },
	{ PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branch_miss_rate",
	  "of branches", true },
};

const struct ratio *ratio_of(const struct event *upper, const struct event *lower)
{
	const struct perf_event_attr *a = &upper->variants[0].attr, *b = &lower->variants[0].attr;

	if (a->exclude_user != b->exclude_user || a->exclude_kernel != b->exclude_kernel ||
	    a->exclude_host != b->exclude_host)
		return NULL;

	for (const struct ratio *ratio = ratios; ratio < ratios + NR_RATIOS; ratio++) {
		if (event_is(upper, ratio->of) && event_is(lower, ratio->per))
			return events_cover_alike(upper, lower) ? ratio : NULL;
	}
	return NULL;
}

void out_ratio(const struct ratio *ratio, double value)
{
	out("  # %.2f%s %s", value * (ratio->percent ? 100 : 1), ratio->percent ? "%" : "",
	    ratio->unit);
}

void json_ratio(const struct ratio *ratio, double value, unsigned int *given)
{
	if (!ratio || *given & 1U << (ratio - ratios))
		return;

	*given |= 1U << (ratio - ratios);
	json_value(ratio->key, "%.4f", value);
}
