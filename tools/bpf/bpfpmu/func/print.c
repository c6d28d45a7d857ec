// SPDX-License-Identifier: GPL-2.0
/* The results of "bpfpmu func".  See print.h. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "func/figures.h"
#include "func/order.h"
#include "func/print.h"
#include "lib/gaps.h"
#include "lib/marks.h"
#include "lib/origin.h"

static const struct event_list * const events = &measurement.events;

static void print_marks(unsigned int marks)
{
	char *names = mark_names(marks, ", ");

	if (marks)
		out(" [%s]", names);
	free(names);
}

static void print_table_event(const struct func_result *result, int event, int width)
{
	const struct event_result *of = &result->events[event];
	struct figures figures = figures_of(result, event);

	out("  ");
	out_text(events->events[event].name, width);
	out(" %13s", or_else(figures.total, NOT_COUNTED));
	if (figures.counted)
		out(" %11s %10s %8s %8s %8s", figures.self, or_else(figures.mean, "-"),
		    or_else(figures.median, "-"), or_else(figures.min, "-"),
		    or_else(figures.max, "-"));
	if (figures.counted && *events->events[event].unit) {
		out(" ");
		out_text(events->events[event].unit, 0);
	}
	if (of->calls && of->spread)
		out("  +- %s", figures.spread);
	print_marks(of->marks);
	if (figures.ratio) {
		out_ratio(figures.ratio, figures.ratio_value);
		print_marks(figures.ratio_marks & ~of->marks);
	}
	if (figures.counted && figures.percent < 100)
		out("  (%.2f%% of calls)", figures.percent);
	out("\n");

	if (result->sum.hists)
		print_hist(result, event);
}

static void print_table(const struct func_result *results, int count, double seconds)
{
	int width = 0, idle = 0, shown = 0;
	unsigned int idle_gaps = 0;

	for (int i = 0; i < events->count; i++)
		width = MAX(width, (int)strlen(events->events[i].name));
	if (options.scope.interval_ms)
		out("\n# %.3f s\n", seconds);

	for (const struct func_result *result = results; result < results + count; result++) {
		const struct tally *row = result->sum.tallies;

		if (result->function->from_glob &&
		    !(row->calls || row->lost || result->unfinished)) {
			idle++;
			idle_gaps |= result->gaps;
			continue;
		}

		if (!shown++)
			out("  %*s %13s %11s %10s %8s %8s %8s\n", width, "", "total", "self",
			    "mean", "median", "min", "max");
		out_text(result->function->name, 0);
		out(": %llu call%s", row->calls, row->calls == 1 ? "" : "s");
		if (row->unmeasured)
			out(" (%llu unmeasured)", row->unmeasured);
		if (row->lost)
			out(", %llu lost", row->lost);
		if (result->unfinished)
			out(", %llu unfinished", result->unfinished);
		out_gaps(result->gaps);
		out("\n");
		for (int i = 0; i < events->count; i++)
			print_table_event(result, i, width);
	}
	if (idle) {
		out("%d%s matching function%s not called", idle, shown ? " more" : "",
		    idle == 1 ? " was" : "s were");
		out_gaps(idle_gaps);
		out("\n");
	}
}

static int in_order(const void *left, const void *right)
{
	return compare_results(left, right);
}

void print_func_results(struct func_result *results, int all, double seconds)
{
	int count = MIN(all, options.top ?: all);

	qsort(results, all, sizeof(*results), in_order);
	if (options.format == FORMAT_TABLE) {
		print_table(results, count, seconds);
		if (count < all)
			out("%d more not shown, for --top\n", all - count);
	}

	for (int i = 0; i < count && options.format == FORMAT_JSON; i++) {
		json_open(NULL, '{');
		json_result(&results[i], NULL, seconds);
		json_row_number(i, count);
		json_close('}');
	}
	for (int i = 0; i < count * events->count && options.format == FORMAT_CSV; i++) {
		csv_result(&results[i / events->count], i % events->count, seconds, false);
		csv_end();
	}
}
