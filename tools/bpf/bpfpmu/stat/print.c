// SPDX-License-Identifier: GPL-2.0
/* The results of "bpfpmu stat".  See print.h. */
#include <ctype.h>
#include <float.h>
#include <string.h>
#include <sys/param.h>

#include "lib/gaps.h"
#include "lib/origin.h"
#include "lib/ratios.h"
#include "stat/coverage.h"
#include "stat/options.h"
#include "stat/print.h"

static const struct event_list *events;
static const struct cgroups *cgroups;

/* One event of one row. */
struct figures {
	bool counted, scaled;
	char total[24];
	char value[DBL_MAX_10_EXP + 32];	/* perf's figure: the total, in the event's unit */
	unsigned int gaps;
	double percent;			/* of the time, in which it was counted */
	const struct ratio *ratio;	/* if it is the upper part of one */
	double ratio_value;
};

/* With no time at all, either nothing ran, or it ran where the event was not. */
bool is_counted(const struct stat_row *row, int event)
{
	const struct stat_sum *sum = &row->sums[event];

	return wanted_time(sum) ? running_time(sum) > 0 : counts_everywhere(event, row->key.cpu);
}

const char *row_comm(const struct stat_row *row)
{
	return row->key.pid == STAT_NO_PID ? "(other tasks)" : row->comm;
}

/* In perf's table, only a scale with a fraction gives decimals. */
static void format_value(char *text, const struct event *event, __u64 count)
{
	bool whole = event->scale < 1e18 && event->scale == (__u64)event->scale;

	sprintf(text, whole ? "%.0Lf" : "%.2Lf", (long double)count * event->scale);
}

/* The ratio's other event is best one of the same group, which was counted at the same times. */
static void find_ratio(struct figures *figures, const struct stat_row *row, int event)
{
	const struct event *upper = &events->events[event];

	for (int i = 0; i < events->count; i++) {
		const struct ratio *ratio = ratio_of(upper, &events->events[i]);

		if (!ratio || !is_counted(row, i) || !row->sums[i].count ||
		    !counts_alike(event, i, row->key.cpu))
			continue;

		figures->ratio = ratio;
		figures->ratio_value = (double)scaled_count(&row->sums[event]) /
				       scaled_count(&row->sums[i]);
		if (upper->group && upper->group == events->events[i].group)
			break;
	}
}

static struct figures figures_of(const struct stat_row *row, int event)
{
	const struct stat_sum *sum = &row->sums[event];
	struct figures figures = { .counted = is_counted(row, event), .gaps = row->gaps[event] };

	if (!figures.counted)
		return figures;

	sprintf(figures.total, "%llu", scaled_count(sum));
	format_value(figures.value, &events->events[event], scaled_count(sum));
	figures.scaled = running_time(sum) < sum->enabled;
	figures.percent = wanted_time(sum) ? 100.0 * running_time(sum) / wanted_time(sum) : 100;
	/* Neither an estimate nor a count with a gap may look exact. */
	if (figures.scaled || figures.gaps)
		figures.percent = MIN(figures.percent, 99.99);

	find_ratio(&figures, row, event);
	return figures;
}

static void json_id(const char *key, int id)
{
	json_value(key, id == STAT_NO_PID ? "null" : "%d", id);
}

static void json_unit(const struct event *event, const struct figures *figures, __u64 count)
{
	if (figures->counted && event->scale != 1)
		json_value("value", "%.15Lg", (long double)count * event->scale);
	else
		json_value("value", "%s", figures->counted ? figures->total : "null");
	json_value("scale", "%.15g", event->scale);
	json_text("unit", event->unit);
}

static void print_json(const struct stat_row *row, double seconds, int index, int count)
{
	unsigned int ratios_given = 0;

	json_open(NULL, '{');
	if (options.scope.interval_ms)
		json_value("interval", "%.3f", seconds);
	if (cgroups->count)
		json_text("cgroup", cgroups->names[row->key.cgroup]);
	if (stat_options.per_cpu)
		json_value("cpu", "%d", row->key.cpu);
	if (stat_options.split)
		json_id("pid", row->key.pid);
	if (stat_options.split == SPLIT_THREAD)
		json_id("tid", row->key.tid);
	if (stat_options.split)
		json_text("comm", row_comm(row));

	json_open("events", '{');
	for (int i = 0; i < events->count; i++) {
		struct figures figures = figures_of(row, i);

		json_open(events->events[i].name, '{');
		json_value("total", "%s", figures.counted ? figures.total : "null");
		json_value("percent_counted", "%.2f", figures.percent);
		json_value("scaled", figures.scaled ? "true" : "false");
		json_value("enabled_ns", "%llu", wanted_time(&row->sums[i]));
		json_value("running_ns", "%llu", running_time(&row->sums[i]));
		json_unit(&events->events[i], &figures, scaled_count(&row->sums[i]));
		json_gaps(figures.gaps);
		json_close('}');
	}
	json_close('}');

	for (int i = 0; i < events->count; i++) {
		struct figures figures = figures_of(row, i);

		json_ratio(figures.ratio, figures.ratio_value, &ratios_given);
	}
	json_origin();
	json_row_number(index, count);
	json_close('}');
}

/* As perf stat names a thread. */
static void name_task(const struct stat_row *row, char name[static 32])
{
	sprintf(name, row->key.pid == STAT_NO_PID ? "%s" : "%s-%d", row_comm(row), row->key.tid);
}

/* A plain word is written as perf writes it. */
static void csv_unit(const char *unit)
{
	const char *end = unit;

	while (isalpha((unsigned char)*end) && !strchr(options.separator, *end))
		end++;
	if (*end)
		csv_text(unit);
	else
		csv_value("%s", unit);
}

/* The fields are in perf stat's order.  Only a count with gaps has one more. */
static void print_csv(const struct stat_row *row, double seconds)
{
	char task[32];

	name_task(row, task);
	for (int i = 0; i < events->count; i++) {
		struct figures figures = figures_of(row, i);

		if (options.scope.interval_ms)
			csv_value("%.3f", seconds);
		if (stat_options.per_cpu)
			csv_value("CPU%d", row->key.cpu);
		if (stat_options.split)
			csv_text(task);
		csv_value("%s", figures.counted ? figures.value : NOT_COUNTED);
		csv_unit(events->events[i].unit);
		csv_text(events->events[i].name);
		if (cgroups->count)
			csv_text(cgroups->names[row->key.cgroup]);
		csv_value("%llu", running_time(&row->sums[i]));
		csv_value("%.2f", figures.percent);
		csv_value(figures.ratio ? "%.4f" : "", figures.ratio_value);
		csv_value("%s", figures.ratio ? figures.ratio->key : "");
		if (figures.gaps)
			csv_gaps(figures.gaps);
		csv_end();
	}
}

struct widths {
	int name, unit, cgroup;
};

static void print_table_line(const struct stat_row *row, int event, const struct widths *widths)
{
	struct figures figures = figures_of(row, event);
	char task[32];

	if (cgroups->count)
		out_text(cgroups->names[row->key.cgroup], widths->cgroup + 2);
	if (stat_options.per_cpu)
		out("CPU%-4d", row->key.cpu);
	if (stat_options.split) {
		name_task(row, task);
		out_text(task, 24);
	}

	out("%16s  ", figures.counted ? figures.value : NOT_COUNTED);
	if (widths->unit)
		out_text(events->events[event].unit, widths->unit + 1);
	out_text(events->events[event].name,
		 figures.ratio || figures.scaled || figures.gaps ? widths->name : 0);
	if (figures.ratio)
		out_ratio(figures.ratio, figures.ratio_value);
	if (figures.scaled)
		out("  (scaled from %.2f%%)", figures.percent);
	else if (figures.counted && row->sums[event].absent)
		out("  (counted for %.2f%%)", figures.percent);
	out_gaps(figures.gaps);
	out("\n");
}

static void print_table(const struct stat_rows *rows, int hidden, double seconds)
{
	struct widths widths = {};

	for (int i = 0; i < events->count; i++) {
		widths.name = MAX(widths.name, (int)strlen(events->events[i].name));
		widths.unit = MAX(widths.unit, (int)strlen(events->events[i].unit));
	}
	for (int i = 0; i < cgroups->count; i++)
		widths.cgroup = MAX(widths.cgroup, (int)strlen(cgroups->names[i]));

	if (options.scope.interval_ms)
		out("\n# %.3f s\n", seconds);
	for (int i = 0; i < rows->count; i++) {
		for (int event = 0; event < events->count; event++)
			print_table_line(rows->rows[i], event, &widths);
	}
	if (!rows->count)
		out("no task ran\n");
	if (hidden)
		out("%d more not shown, for --top\n", hidden);
	if (!options.scope.interval_ms)
		out("%16.3f  seconds elapsed\n", seconds);
}

double ratio_in_row(const struct stat_report *report, const struct stat_row *row, const char *key)
{
	events = report->events;
	for (int i = 0; i < events->count; i++) {
		struct figures figures = figures_of(row, i);

		if (figures.ratio && !strcmp(figures.ratio->key, key))
			return figures.ratio_value;
	}
	return -1;
}

void print_stat(const struct stat_report *report, double seconds)
{
	struct stat_rows shown = report->rows;

	events = report->events;
	cgroups = report->cgroups;
	shown.count = MIN(shown.count, options.top ?: shown.count);

	if (options.format == FORMAT_TABLE)
		print_table(&shown, report->rows.count - shown.count, seconds);
	for (int i = 0; i < shown.count; i++) {
		if (options.format == FORMAT_JSON)
			print_json(shown.rows[i], seconds, i, shown.count);
		else if (options.format == FORMAT_CSV)
			print_csv(shown.rows[i], seconds);
	}
}
