/* SPDX-License-Identifier: GPL-2.0 */
/* What single calls have cost, and the statistics of that. */
#ifndef BPFPMU_LIB_VALUES_H
#define BPFPMU_LIB_VALUES_H

#include "lib/memory.h"

/* Chance takes a figure further than this many standard errors in about 3 of 1,000 runs. */
#define DEVIATIONS	3

/* It starts as zeros. */
struct values {
	/* Calls that cost the same, or nearly: a bucket of bpf/calls.h. */
	struct value {
		__u64 calls;
		double each;
	} *at;
	int count;
};

struct statistics {
	bool known;
	double median;		/* the lower of the two middle calls */
	double median_error;	/* how far from that the median of more such calls can be */
	double stddev;
};

void add_value(struct values *values, __u64 calls, double each);

/* Of @calls in all.  They are not known if those that @values lacks could move the median. */
struct statistics statistics_of(struct values *values, __u64 calls);

#endif /* BPFPMU_LIB_VALUES_H */
