/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the tables in which programs add up calls. */
#ifndef BPFPMU_LIB_TABLES_H
#define BPFPMU_LIB_TABLES_H

#include <bpf/libbpf.h>

#include "bpf/calls.h"
#include "lib/error.h"

/* Each map has two halves.  See halves.h. */
struct table_maps {
	struct bpf_map *rows, *cells;
	struct bpf_map *hists;		/* or NULL */
	__u32 *half;
};

/* What all CPUs have added up.  A row's cells and histograms are consecutive. */
struct tables {
	struct row *rows;
	struct cell *cells;
	struct hist *hists;
};

/* What has come since the last call.  @live: programs may be running elsewhere. */
__checked struct error *take_tables(struct tables *tables, const struct table_maps *maps,
				    bool live);

/* Tables of one row, which is the sum of @rows. */
struct tables sum_rows(const struct tables *tables, const int *rows, int count, int nr_events);

void free_tables(struct tables *tables);

#endif /* BPFPMU_LIB_TABLES_H */
