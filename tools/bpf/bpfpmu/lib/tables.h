/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the tables in which programs add up calls. */
#ifndef BPFPMU_LIB_TABLES_H
#define BPFPMU_LIB_TABLES_H

#include <bpf/libbpf.h>

#include "bpf/calls.h"
#include "lib/error.h"

/* Each map has two halves.  See halves.h. */
struct table_maps {
	struct bpf_map *rows;
	struct bpf_map *hists;		/* or NULL */
	__u32 *first_row;		/* of the half that the programs fill */
};

/* What all CPUs have added up.  A row's cells and histograms are consecutive. */
struct tables {
	struct row *rows;
	struct cell *cells;
	struct hist *hists;
};

/* What has come since the last call. */
__checked struct error *take_tables(struct tables *tables, const struct table_maps *maps);

/* The same for one row, which no program is filling, and without its histograms. */
__checked struct error *take_row(struct tables *tables, const struct table_maps *maps, int row);

/* Tables of one row, which is the sum of @rows. */
struct tables sum_rows(const struct tables *tables, const int *rows, int count, int nr_events);

/* The calls that have the event. */
static inline __u64 calls_counted(const struct row *row, const struct cell *cell)
{
	return row->calls - row->unmeasured - cell->uncounted;
}

void free_tables(struct tables *tables);

#endif /* BPFPMU_LIB_TABLES_H */
