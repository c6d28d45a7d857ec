// SPDX-License-Identifier: GPL-2.0
/* The rows of "bpfpmu stat".  See rows.h. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "stat/rows.h"

static int compare(__s64 a, __s64 b)
{
	return (a > b) - (a < b);
}

static int by_key(const void *left, const void *right)
{
	const struct stat_row_key *a = left, *b = right;

	return compare(a->cgroup, b->cgroup) ?: compare(a->cpu, b->cpu) ?:
	       compare(a->pid, b->pid) ?: compare(a->tid, b->tid) ?:
	       compare(a->start_time, b->start_time);
}

struct stat_row *row_of(struct stat_rows *rows, struct stat_row_key key)
{
	struct stat_row **found = tfind(&key, &rows->tree, by_key), *row;

	if (found)
		return *found;

	row = xalloc(1, sizeof(*row) + rows->nr_events * (sizeof(*row->sums) + sizeof(*row->gaps)));
	row->key = key;
	row->gaps = (void *)&row->sums[rows->nr_events];
	allocated(tsearch(row, &rows->tree, by_key));

	rows->rows = grow(rows->rows, rows->count, sizeof(row));
	rows->rows[rows->count++] = row;
	return row;
}

static int by_rank(const void *left, const void *right)
{
	const struct stat_row *a = *(struct stat_row * const *)left;
	const struct stat_row *b = *(struct stat_row * const *)right;

	return compare(a->key.cgroup, b->key.cgroup) ?: compare(a->key.cpu, b->key.cpu) ?:
	       compare(scaled_count(b->sums), scaled_count(a->sums)) ?: by_key(a, b);
}

void sort_rows(struct stat_rows *rows)
{
	if (rows->count)
		qsort(rows->rows, rows->count, sizeof(*rows->rows), by_rank);
}

void clear_rows(struct stat_rows *rows)
{
	tdestroy(rows->tree, free);
	free(rows->rows);
	*rows = (struct stat_rows){ .nr_events = rows->nr_events };
}

void add_sum(struct stat_sum *sum, const struct stat_sum *more)
{
	sum->count += more->count;
	sum->enabled += more->enabled;
	sum->waiting += more->waiting;
	sum->absent += more->absent;
}

/* A copy that has raced with an update can have one time without the other. */
__u64 running_time(const struct stat_sum *sum)
{
	if ((__s64)sum->waiting < 0)
		return sum->enabled;
	return sum->waiting < sum->enabled ? sum->enabled - sum->waiting : 0;
}

__u64 wanted_time(const struct stat_sum *sum)
{
	return sum->enabled + sum->absent;
}

__u64 scaled_count(const struct stat_sum *sum)
{
	__u64 running = running_time(sum);

	if (!running || running == sum->enabled)
		return sum->count;
	return (long double)sum->count * sum->enabled / running + 0.5;
}
