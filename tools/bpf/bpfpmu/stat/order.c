// SPDX-License-Identifier: GPL-2.0
/* The order of the rows of "bpfpmu stat".  See order.h. */
#include <stdlib.h>
#include <string.h>

#include "lib/ratios.h"
#include "stat/options.h"
#include "stat/order.h"

static enum { BY_EVENT, BY_RATIO, BY_NAME, BY_PID } key;
static const struct ratio *ratio;
static int event;

static bool find_event_or_ratio(const struct event_list *events, const char *name)
{
	for (event = 0; event < events->count; event++) {
		if (!strcasecmp(name, events->events[event].name))
			return true;
	}

	key = BY_RATIO;
	for (int i = 0; i < events->count * events->count; i++) {
		ratio = ratio_of(&events->events[i / events->count],
				 &events->events[i % events->count]);
		if (ratio && !strcasecmp(name, ratio->key))
			return true;
	}
	return false;
}

void choose_row_order(const struct event_list *events)
{
	const char *name = options.sort;

	if (!name)
		return;
	if (!strcasecmp(name, "name") || !strcasecmp(name, "comm"))
		key = BY_NAME;
	else if (!strcasecmp(name, "pid"))
		key = BY_PID;
	else if (!find_event_or_ratio(events, name))
		die_usage("--sort has no key '%s'\n%s %s,\n%s", name,
			  "The keys are name, pid, an event that is counted, such as",
			  events->events->name, "and a ratio of two that are, such as ipc.");
}

/* The greater comes first, and what is not known last. */
static double rank_of(const struct stat_report *report, const struct stat_row *row)
{
	if (key == BY_RATIO)
		return ratio_in_row(report, row, ratio->key);
	if (key == BY_PID)
		return -(double)(unsigned int)row->key.pid;
	return is_counted(row, event) ? (double)scaled_count(&row->sums[event]) : -1;
}

static int by_name(const struct cgroups *cgroups, const struct stat_row *a,
		   const struct stat_row *b)
{
	return (cgroups->count ? strcmp(cgroups->names[a->key.cgroup],
					cgroups->names[b->key.cgroup]) : 0) ?:
	       strcmp(row_comm(a), row_comm(b));
}

static int in_order(const void *left, const void *right, void *context)
{
	const struct stat_row *a = *(struct stat_row * const *)left;
	const struct stat_row *b = *(struct stat_row * const *)right;
	const struct stat_report *report = context;
	double of_a, of_b;

	if (!options.sort && !options.top &&
	    (a->key.cgroup != b->key.cgroup || a->key.cpu != b->key.cpu))
		return compare_row_keys(a, b);
	if (key == BY_NAME)
		return by_name(report->cgroups, a, b) ?: compare_row_keys(a, b);

	of_a = rank_of(report, a);
	of_b = rank_of(report, b);
	return (of_a < of_b) - (of_a > of_b) ?: compare_row_keys(a, b);
}

void sort_rows(struct stat_report *report)
{
	if (report->rows.count)
		qsort_r(report->rows.rows, report->rows.count, sizeof(*report->rows.rows), in_order,
			report);
}
