// SPDX-License-Identifier: GPL-2.0
/* The statistics of single calls.  See values.h. */
#include <math.h>
#include <stdlib.h>

#include "lib/values.h"

/* About a bucket's width. */
#define TOLERANCE	0.004

void add_value(struct values *values, __u64 calls, double each)
{
	values->at = grow(values->at, values->count, sizeof(*values->at));
	values->at[values->count++] = (struct value){ calls, each };
}

static int by_cost(const void *left, const void *right)
{
	const struct value *a = left, *b = right;

	return (a->each > b->each) - (a->each < b->each);
}

/* The cheapest call has the rank 0.  Past either end, it is the call at that end. */
static double at_rank(const struct values *values, double rank)
{
	const struct value *value = values->at;

	for (; value < values->at + values->count - 1 && rank >= value->calls; value++)
		rank -= value->calls;
	return value->each;
}

struct statistics statistics_of(struct values *values, __u64 calls)
{
	double held = 0, sum = 0, squares = 0, middle, reach, missing;
	struct statistics result = {};

	if (!values->count)
		return result;

	qsort(values->at, values->count, sizeof(*values->at), by_cost);
	for (int i = 0; i < values->count; i++) {
		held += values->at[i].calls;
		sum += values->at[i].calls * values->at[i].each;
	}
	for (int i = 0; i < values->count; i++)
		squares += values->at[i].calls * pow(values->at[i].each - sum / held, 2);

	middle = floor((held - 1) / 2);
	result.median = at_rank(values, middle);
	result.stddev = held > 1 ? sqrt(squares / (held - 1)) : 0;

	/* The number of calls below the true median is binomial. */
	reach = ceil(DEVIATIONS * sqrt(held) / 2);
	result.median_error = fmax(result.median - at_rank(values, middle - reach),
				   at_rank(values, middle + reach) - result.median);

	missing = ceil(fmax(calls - held, 0) / 2);
	result.known = missing <= middle &&
		       at_rank(values, middle + missing) - at_rank(values, middle - missing) <=
		       result.median * TOLERANCE;
	return result;
}
