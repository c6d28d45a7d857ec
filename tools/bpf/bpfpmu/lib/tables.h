/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the tables in which programs add up calls. */
#ifndef BPFPMU_LIB_TABLES_H
#define BPFPMU_LIB_TABLES_H

#include <bpf/libbpf.h>

#include "bpf/calls.h"
#include "lib/error.h"
#include "lib/values.h"

/* Each map has two halves; see halves.h.  For a single report, the second can have no room. */
struct table_maps {
	struct bpf_map *tallies, *buckets;
	struct bpf_map *hists;		/* or NULL */
	struct sums *sums;
	const struct func_settings *set;
};

/* What all CPUs have added up.  A tally's cells, values and histograms are consecutive. */
struct tables {
	int count, nr_events;
	struct tally *tallies;
	struct cell *cells;
	struct values *values;
	struct hist *hists;
};

/* What has come since the last call.  Only the first *@in_use tallies are read. */
__checked struct error *take_tables(struct tables *tables, const struct table_maps *maps,
				    const __u32 *in_use);

/* The same for one tally, which no program is filling, and which has had one call at most. */
__checked struct error *take_tally(struct tables *tables, const struct table_maps *maps,
				   int number);

/* Tables of one tally, which is the sum of those that have the @numbers. */
struct tables sum_tallies(const struct tables *tables, const int *numbers, int count);

/* The calls that have the event. */
static inline __u64 calls_counted(const struct tally *tally, const struct cell *cell)
{
	return tally->calls - tally->unmeasured - cell->uncounted;
}

void free_tables(struct tables *tables);

#endif /* BPFPMU_LIB_TABLES_H */
