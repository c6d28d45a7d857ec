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

struct stat_row *whole_row(struct stat_rows *rows, int cgroup, int cpu)
{
	return row_of(rows, (struct stat_row_key){ cgroup, cpu, STAT_NO_PID, STAT_NO_PID, 0 });
}

void clear_rows(struct stat_rows *rows)
{
	tdestroy(rows->tree, free);
	free(rows->rows);
	*rows = (struct stat_rows){ .nr_events = rows->nr_events };
}

struct share share_since(const struct share *before, const struct share *now)
{
	return (struct share){
		now->count - before->count, now->enabled - before->enabled,
		now->waiting - before->waiting, now->absent - before->absent,
	};
}

/* A copy that has raced with an update can have one time without the other. */
static __u64 running_part(__u64 enabled, __u64 waiting)
{
	if ((__s64)waiting < 0)
		return enabled;
	return waiting < enabled ? enabled - waiting : 0;
}

static __u64 scale(const struct share *share)
{
	__u64 running = running_part(share->enabled, share->waiting);

	if (!running || running == share->enabled)
		return share->count;
	return (long double)share->count * share->enabled / running + 0.5;
}

void add_share(struct stat_sum *sum, const struct share *share, bool alone)
{
	sum->count += share->count;
	sum->enabled += share->enabled;
	sum->waiting += share->waiting;
	sum->absent += share->absent;
	if (alone) {
		sum->estimate += scale(share);
		return;
	}
	sum->pool.count += share->count;
	sum->pool.enabled += share->enabled;
	sum->pool.waiting += share->waiting;
}

void add_sum(struct stat_sum *sum, const struct stat_sum *more)
{
	sum->count += more->count;
	sum->enabled += more->enabled;
	sum->waiting += more->waiting;
	sum->absent += more->absent;
	sum->estimate += scaled_count(more);
}

__u64 running_time(const struct stat_sum *sum)
{
	return running_part(sum->enabled, sum->waiting);
}

__u64 wanted_time(const struct stat_sum *sum)
{
	return sum->enabled + sum->absent;
}

__u64 scaled_count(const struct stat_sum *sum)
{
	return sum->estimate + scale(&sum->pool);
}
