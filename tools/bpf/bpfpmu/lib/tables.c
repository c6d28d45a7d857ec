// SPDX-License-Identifier: GPL-2.0
/* Reading the tables of calls.  See tables.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include <bpf/bpf.h>

#include "lib/cpus.h"
#include "lib/halves.h"
#include "lib/tables.h"

/* So that a machine with many CPUs does not need them all in memory at once. */
#define CHUNK	64U

static void merge_tally(struct tally *sum, const struct tally *part)
{
	sum->entered += part->entered;
	sum->calls += part->calls;
	sum->lost += part->lost;
	sum->unmeasured += part->unmeasured;
	sum->nested += part->nested;
	sum->omitted += part->omitted;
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

/* One CPU's @cell, whose latest calls are put where its program would have put them. */
static void take_cell(struct tables *tables, int index, struct cell *cell)
{
	if (cell->repeats) {
		cell->max = MAX(cell->max, cell->last);
		cell->inverted_min = MAX(cell->inverted_min, ~cell->last);
		add_value(&tables->values[index], cell->repeats, cell->last);
	}
	merge_cell(&tables->cells[index], cell);
}

static struct tables new_tables(int count, int nr_events, bool hists)
{
	return (struct tables){
		.count = count, .nr_events = nr_events,
		.tallies = xalloc(count, sizeof(struct tally)),
		.cells = xalloc(count * nr_events, sizeof(struct cell)),
		.values = xalloc(count * nr_events, sizeof(struct values)),
		.hists = hists ? xalloc(count * nr_events, sizeof(struct hist)) : NULL,
	};
}

static struct error *cannot_read(int error)
{
	return failure("cannot read the results: %s", strerror(error));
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
	return ret ? cannot_read(-ret) : NULL;
}

static struct error *take_tallies(struct tables *tables, const struct table_maps *maps, __u32 first)
{
	size_t size = bpf_map__value_size(maps->tallies);
	__u32 count = tables->count, cpus = possible_cpus();
	void *values = xalloc(MIN(CHUNK, count) * cpus, size);
	struct error *err = NULL;

	for (__u32 done = 0; done < count && !err; done += CHUNK) {
		__u32 chunk = MIN(CHUNK, count - done);

		err = take_elements(maps->tallies, first + done, chunk, values, cpus * size);
		for (__u32 i = 0; i < chunk * cpus; i++) {
			struct tally *part = values + i * size;
			__u32 number = done + i / cpus;

			merge_tally(&tables->tallies[number], part);
			for (int event = 0; event < tables->nr_events; event++)
				take_cell(tables, number * tables->nr_events + event,
					  (struct cell *)(part + 1) + event);
		}
	}
	free(values);
	return err;
}

static struct error *take_buckets(struct tables *tables, const struct table_maps *maps, bool second)
{
	size_t count = 1UL << maps->set->bucket_bits, size = count * sizeof(struct bucket);
	struct bucket *all = mmap(NULL, size * (second + 1), PROT_READ | PROT_WRITE, MAP_SHARED,
				  bpf_map__fd(maps->buckets), 0), *half = all + second * count;

	if (all == MAP_FAILED)
		return cannot_read(errno);

	for (struct bucket *bucket = half; bucket < half + count; bucket++) {
		int cell = (bucket->key >> BUCKET_CELL_SHIFT) - 1;

		if (!bucket->key)
			continue;
		if (bucket->calls && cell < tables->count * tables->nr_events)
			add_value(&tables->values[cell], bucket->calls,
				  (double)bucket->sum / bucket->calls);
		*bucket = (struct bucket){};
	}
	munmap(all, size * (second + 1));
	return NULL;
}

struct error *take_tables(struct tables *tables, const struct table_maps *maps, const __u32 *in_use)
{
	__u32 first = maps->sums->first_tally, all = maps->set->nr_tallies, nr_hists;
	struct error *err;

	maps->sums->first_tally = all - first;
	wait_for_programs();
	*tables = new_tables(MIN(*in_use, all - EXTRA_ROWS), maps->set->nr_events, maps->hists);
	err = take_tallies(tables, maps, first) ?: take_buckets(tables, maps, first);

	nr_hists = maps->hists ? tables->count * tables->nr_events : 0;
	for (__u32 done = 0; done < nr_hists && !err; done += CHUNK)
		err = take_elements(maps->hists, first * tables->nr_events + done,
				    MIN(CHUNK, nr_hists - done), &tables->hists[done],
				    sizeof(struct hist));
	return err;
}

struct error *take_tally(struct tables *tables, const struct table_maps *maps, int number)
{
	*tables = new_tables(1, maps->set->nr_events, false);
	return take_tallies(tables, maps, maps->sums->first_tally + number);
}

struct tables sum_tallies(const struct tables *tables, const int *numbers, int count)
{
	struct tables sum = new_tables(1, tables->nr_events, tables->hists);

	for (const int *number = numbers; number < numbers + count; number++) {
		merge_tally(sum.tallies, &tables->tallies[*number]);
		for (int i = 0, cell = *number * sum.nr_events; i < sum.nr_events; i++, cell++) {
			const struct values *values = &tables->values[cell];

			merge_cell(&sum.cells[i], &tables->cells[cell]);
			for (int j = 0; j < values->count; j++)
				add_value(&sum.values[i], values->at[j].calls, values->at[j].each);
			if (sum.hists)
				merge_hist(&sum.hists[i], &tables->hists[cell]);
		}
	}
	return sum;
}

void free_tables(struct tables *tables)
{
	for (int i = 0; i < tables->count * tables->nr_events; i++)
		free(tables->values[i].at);
	free(tables->tallies);
	free(tables->cells);
	free(tables->values);
	free(tables->hists);
}
