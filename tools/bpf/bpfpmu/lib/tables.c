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

static void merge_row(struct row *sum, const struct row *part)
{
	sum->entered += part->entered;
	sum->calls += part->calls;
	sum->lost += part->lost;
	sum->unmeasured += part->unmeasured;
	sum->nested += part->nested;
}

static void merge_cell(struct cell *sum, const struct cell *part)
{
	sum->sum += part->sum;
	sum->max = MAX(sum->max, part->max);
	sum->inverted_min = MAX(sum->inverted_min, part->inverted_min);
	sum->children += part->children;
	sum->recursion += part->recursion;
	sum->uncounted += part->uncounted;
	sum->clamped += part->clamped;
}

static void merge_hist(struct hist *sum, const struct hist *part)
{
	for (int i = 0; i < HIST_BUCKETS; i++)
		sum->buckets[i] += part->buckets[i];
}

static int events_in(const struct table_maps *maps)
{
	return (bpf_map__value_size(maps->rows) - sizeof(struct row)) / sizeof(struct cell);
}

/* Read @count elements of an array, from @first on, and then zero them. */
static struct error *take_elements(struct bpf_map *map, __u32 first, __u32 count, void *values,
				   size_t size)
{
	__u32 before = first - 1, after, keys[CHUNK];
	void *zeros = xalloc(count, size);
	int ret;

	ret = bpf_map_lookup_batch(bpf_map__fd(map), first ? &before : NULL, &after, keys, values,
				   &count, NULL) ?:
	      bpf_map_update_batch(bpf_map__fd(map), keys, zeros, &count, NULL);
	free(zeros);
	return ret ? failure("cannot read the results: %s", strerror(-ret)) : NULL;
}

static struct error *take_rows(struct tables *tables, const struct table_maps *maps, __u32 first,
			       __u32 count)
{
	int cpus = possible_cpus(), nr_events = events_in(maps);
	size_t size = bpf_map__value_size(maps->rows);
	void *values = xalloc(MIN(CHUNK, count) * cpus, size);
	struct error *err = NULL;

	*tables = (struct tables){
		.rows = xalloc(count, sizeof(struct row)),
		.cells = xalloc(count * nr_events, sizeof(struct cell)),
	};
	for (__u32 done = 0; done < count && !err; done += CHUNK) {
		__u32 chunk = MIN(CHUNK, count - done);

		err = take_elements(maps->rows, first + done, chunk, values, cpus * size);
		for (__u32 i = 0; i < chunk * cpus; i++) {
			const struct row *part = values + i * size;
			__u32 row = done + i / cpus;

			merge_row(&tables->rows[row], part);
			for (int event = 0; event < nr_events; event++)
				merge_cell(&tables->cells[row * nr_events + event],
					   (const struct cell *)(part + 1) + event);
		}
	}
	free(values);
	return err;
}

struct error *take_tables(struct tables *tables, const struct table_maps *maps)
{
	__u32 first = *maps->first_row, count = bpf_map__max_entries(maps->rows) / 2;
	__u32 nr_hists = maps->hists ? count * events_in(maps) : 0;
	struct error *err;

	*maps->first_row = count - first;
	wait_for_programs();
	err = take_rows(tables, maps, first, count);

	if (nr_hists)
		tables->hists = xalloc(nr_hists, sizeof(struct hist));
	for (__u32 done = 0; done < nr_hists && !err; done += CHUNK)
		err = take_elements(maps->hists, first * events_in(maps) + done,
				    MIN(CHUNK, nr_hists - done), &tables->hists[done],
				    sizeof(struct hist));
	return err;
}

struct error *take_row(struct tables *tables, const struct table_maps *maps, int row)
{
	return take_rows(tables, maps, *maps->first_row + row, 1);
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
