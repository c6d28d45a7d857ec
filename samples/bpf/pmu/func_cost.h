/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FUNC_COST_H
#define FUNC_COST_H

/* The slots of the perf event array. */
enum { CYCLES, INSTRUCTIONS, CACHE_REFERENCES, CACHE_MISSES, NR_EVENTS };

struct cost {
	__u64 total;
	__u64 min;
	__u64 max;
};

#endif /* FUNC_COST_H */
