// SPDX-License-Identifier: GPL-2.0
/* What the counts of "bpfpmu stat" may lack.  See coverage.h. */
#include <stdlib.h>

#include "lib/counters.h"
#include "lib/gaps.h"
#include "stat/coverage.h"
#include "stat/options.h"

/* For each event and CPU. */
static struct coverage {
	bool was_alive, online;
	enum left_out left_out, reported;
} *coverage;

/* For each event, since the start. */
static struct totals {
	struct stat_sum sum;
	__u64 skipped;
	unsigned int gaps;	/* since the last report */
} *totals;

static const struct event_list *events;
static bool by_task, tasks_missed;

static struct coverage *coverage_of(int event, int cpu)
{
	return &coverage[event * possible_cpus() + cpu];
}

void start_coverage(const struct event_list *list, bool sees_switches)
{
	events = list;
	by_task = sees_switches;
	coverage = xalloc(events->count * possible_cpus(), sizeof(*coverage));
	totals = xalloc(events->count, sizeof(*totals));
}

void note_cpu(int event, int cpu, bool alive, bool first_flush)
{
	struct coverage *cover = coverage_of(event, cpu);

	if (!event_on_cpu(&events->events[event], cpu))
		cover->left_out = why_not_on(cpu);
	else if (alive)
		cover->left_out = COUNTED;
	else if (cover->was_alive)
		cover->left_out = LEFT_OUT_STOPPED;
	else if (!cover->left_out)
		cover->left_out = first_flush ? LEFT_OUT_NO_COUNTER : LEFT_OUT_LATE;
	cover->was_alive |= alive;
	cover->online = true;
}

/* Its ledgers have read it on its way down, and nothing runs there now. */
void note_offline_cpu(int event, int cpu)
{
	coverage_of(event, cpu)->left_out = COUNTED;
	coverage_of(event, cpu)->online = false;
}

void note_skipped(int event, __u64 total)
{
	note_gaps(event, total != totals[event].skipped ? GAP_PROBE : 0);
	totals[event].skipped = total;
}

void note_gaps(int event, unsigned int gaps)
{
	totals[event].gaps |= gaps;
}

void forget_gaps(bool all)
{
	for (int event = 0; event < events->count; event++)
		totals[event].gaps = 0;
	tasks_missed &= !all;
}

void note_missed_tasks(void)
{
	tasks_missed = true;
}

bool cpu_was_seen(int event, int cpu)
{
	return coverage_of(event, cpu)->online;
}

bool counts_everywhere(int event, int only)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if ((only == ANY || only == cpu) && coverage_of(event, cpu)->left_out)
			return false;
	}
	return true;
}

bool counts_alike(int event, int other, int only)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if ((only == ANY || only == cpu) &&
		    coverage_of(event, cpu)->left_out != coverage_of(other, cpu)->left_out)
			return false;
	}
	return true;
}

/*
 * A group's events are on the PMU at the same times, but are read one after another.  As in
 * perf, they are all given the first one's times, so that scaling leaves their ratios alone.
 */
static void share_times(struct stat_row *row)
{
	for (int first = 0; first < events->count; first += group_size(events, first)) {
		const struct stat_sum *lead = &row->sums[first];

		for (int i = first + 1; i < first + group_size(events, first); i++) {
			if (!lead->enabled || !counts_alike(first, i, row->key.cpu))
				continue;
			row->sums[i].enabled = lead->enabled;
			row->sums[i].waiting = lead->waiting;
			row->sums[i].absent = lead->absent;
		}
	}
}

/* Without a program at the context switches, a CPU's time is known only while it is flushed. */
static unsigned int gap_on_cpu(enum left_out left_out, bool was_absent)
{
	if (!left_out || (by_task && !was_absent))
		return 0;
	return left_out == LEFT_OUT_OTHER_PMU ? GAP_OTHER_PMU : GAP_CPU;
}

static unsigned int gaps_of(const struct stat_row *row, int event)
{
	bool was_absent = row->sums[event].absent;
	unsigned int gaps = 0;

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (row->key.cpu == ANY || row->key.cpu == cpu)
			gaps |= gap_on_cpu(coverage_of(event, cpu)->left_out, was_absent);
	}
	/* It has come and gone between two flushes. */
	if (was_absent && !gaps)
		gaps = GAP_CPU;
	return gaps | (tasks_missed ? GAP_TASK : 0) | totals[event].gaps;
}

static int first_wanted_cpu(void)
{
	return options.scope.cpus ? perf_cpu_map__cpu(options.scope.cpus, 0).cpu : 0;
}

void finish_rows(struct stat_rows *rows)
{
	bool any = tasks_missed;

	/* If the only tasks that ran were missed, some row must say so. */
	for (int event = 0; event < events->count; event++)
		any |= totals[event].gaps & GAP_TASK;
	if (any && !rows->count)
		whole_row(rows, 0, stat_options.per_cpu ? first_wanted_cpu() : ANY);

	for (int i = 0; i < rows->count; i++) {
		share_times(rows->rows[i]);
		for (int event = 0; event < events->count; event++) {
			rows->rows[i]->gaps[event] = gaps_of(rows->rows[i], event);
			add_sum(&totals[event].sum, &rows->rows[i]->sums[event]);
		}
	}
	forget_gaps(false);
}

/* The kernel takes a group that fits an empty PMU, even if it will never get that much. */
static void report_starved_groups(void)
{
	for (int i = 0; i < events->count; i += group_size(events, i)) {
		const struct group *group = events->events[i].group;

		if (group && totals[i].sum.enabled && !running_time(&totals[i].sum))
			notice("the group %s never had all of its counters\n%s", group->text,
			       "Other events held some.  One may be kernel.nmi_watchdog.");
	}
}

void report_gaps(bool last)
{
	enum left_out *news = xalloc(possible_cpus(), sizeof(*news));

	for (int event = 0; event < events->count; event++) {
		for (int cpu = 0; cpu < possible_cpus(); cpu++) {
			struct coverage *cover = coverage_of(event, cpu);

			news[cpu] = cover->left_out != cover->reported ? cover->left_out : COUNTED;
			cover->reported = cover->left_out;
		}
		report_left_out(&events->events[event], news);
	}
	free(news);
	if (last)
		report_starved_groups();
}
