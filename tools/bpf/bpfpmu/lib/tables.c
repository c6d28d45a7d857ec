// SPDX-License-Identifier: GPL-2.0
/* Reading the tables of calls.  See tables.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <bpf/bpf.h>

#include "lib/cpus.h"
#include "lib/halves.h"
#include "lib/tables.h"

/* So that a machine with many CPUs does not need them all in memory at once. */
#define CHUNK	64U

typedef void merge_fn(void *sum, const void *part);

static void merge_row(void *to, const void *from)
{
	const struct row *part = from;
	struct row *sum = to;

	sum->entered += part->entered;
	sum->calls += part->calls;
	sum->lost += part->lost;
	sum->unmeasured += part->unmeasured;
}

static void merge_cell(void *to, const void *from)
{
	const struct cell *part = from;
	struct cell *sum = to;

	sum->counted += part->counted;
	sum->sum += part->sum;
	sum->total += part->total;
	sum->self += part->self;
	sum->max = MAX(sum->max, part->max);
	sum->inverted_min = MAX(sum->inverted_min, part->inverted_min);
}

static void merge_hist(void *to, const void *from)
{
	const struct hist *part = from;
	struct hist *sum = to;

	for (int i = 0; i < HIST_BUCKETS; i++)
		sum->buckets[i] += part->buckets[i];
}

/* Read and zero one half of a map, each element merged over the CPUs.  Can set @err. */
static void *take_half(struct bpf_map *map, __u32 half, merge_fn *merge, struct error **err)
{
	int copies = bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_ARRAY ? possible_cpus() : 1;
	__u32 size = bpf_map__value_size(map), length = bpf_map__max_entries(map) / 2;
	void *sums = xalloc(length, size), *values = xalloc(CHUNK * copies, size);

	for (__u32 done = 0, count; done < length && !*err; done += count) {
		__u32 first = half * length + done, before = first - 1, after, keys[CHUNK];

		count = MIN(CHUNK, length - done);
		if (bpf_map_lookup_batch(bpf_map__fd(map), first ? &before : NULL, &after, keys,
					 values, &count, NULL)) {
			*err = failure("cannot read the results: %s", strerror(errno));
			break;
		}

		for (__u32 i = 0; i < count * copies; i++)
			merge(sums + (done + i / copies) * size, values + i * size);

		memset(values, 0, count * copies * size);
		if (bpf_map_update_batch(bpf_map__fd(map), keys, values, &count, NULL))
			*err = failure("cannot clear the results: %s", strerror(errno));
	}
	free(values);
	return sums;
}

struct error *take_tables(struct tables *tables, const struct table_maps *maps, bool live)
{
	__u32 half = swap_halves(&maps->half, 1, live);
	struct error *err = NULL;

	tables->rows = take_half(maps->rows, half, merge_row, &err);
	tables->cells = take_half(maps->cells, half, merge_cell, &err);
	tables->hists = maps->hists ? take_half(maps->hists, half, merge_hist, &err) : NULL;
	return err;
}

struct tables sum_rows(const struct tables *tables, const int *rows, int count, int nr_events)
{
	struct tables sum = {
		.rows = xalloc(1, sizeof(*sum.rows)),
		.cells = xalloc(nr_events, sizeof(*sum.cells)),
		.hists = tables->hists ? xalloc(nr_events, sizeof(*sum.hists)) : NULL,
	};

	for (const int *row = rows; row < rows + count; row++) {
		merge_row(sum.rows, &tables->rows[*row]);
		for (int i = 0; i < nr_events; i++) {
			merge_cell(&sum.cells[i], &tables->cells[*row * nr_events + i]);
			if (sum.hists)
				merge_hist(&sum.hists[i], &tables->hists[*row * nr_events + i]);
		}
	}
	return sum;
}

void free_tables(struct tables *tables)
{
	free(tables->rows);
	free(tables->cells);
	free(tables->hists);
}
