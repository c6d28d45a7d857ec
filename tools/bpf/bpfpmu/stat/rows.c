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

int compare_row_keys(const void *left, const void *right)
{
	const struct stat_row_key *a = left, *b = right;

	return compare(a->cgroup, b->cgroup) ?: compare(a->cpu, b->cpu) ?:
	       compare(a->pid, b->pid) ?: compare(a->tid, b->tid) ?:
	       compare(a->start_time, b->start_time);
}

struct stat_row *row_of(struct stat_rows *rows, struct stat_row_key key)
{
	struct stat_row **found = tfind(&key, &rows->tree, compare_row_keys), *row;

	if (found)
		return *found;

	row = xalloc(1, sizeof(*row) + rows->nr_events * (sizeof(*row->sums) + sizeof(*row->gaps)));
	row->key = key;
	row->gaps = (void *)&row->sums[rows->nr_events];
	allocated(tsearch(row, &rows->tree, compare_row_keys));

	rows->rows = grow(rows->rows, rows->count, sizeof(row));
	rows->rows[rows->count++] = row;
	return row;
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
