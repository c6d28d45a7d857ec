// SPDX-License-Identifier: GPL-2.0
/* The results of "bpfpmu func".  See print.h. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/options.h"
#include "func/print.h"
#include "lib/gaps.h"
#include "lib/marks.h"
#include "lib/ratios.h"

#define BAR_WIDTH	40
#define FIGURE		48
#define MAX_DECIMALS	12

static const struct event_list *events;

/* One event of one function, as text.  What is not known is empty. */
struct figures {
	bool counted;
	char total[FIGURE], self[FIGURE], mean[FIGURE], min[FIGURE], max[FIGURE], spread[FIGURE];
	double percent;			/* of the calls, in which it was counted */
	const struct ratio *ratio;	/* if it is the upper part of one */
	double ratio_value;
	unsigned int ratio_marks;	/* those of its lower part */
};

static __u64 total_of(const struct cell *cell)
{
	return cell->sum - cell->recursion;
}

static void find_ratio(struct figures *figures, const struct func_result *result, int event)
{
	const struct event_result *upper = &result->events[event];

	for (int i = 0; i < events->count; i++) {
		const struct ratio *ratio = ratio_of(&events->events[event], &events->events[i]);
		const struct event_result *lower = &result->events[i];

		if (ratio && total_of(lower->cell) && lower->calls == upper->calls) {
			figures->ratio = ratio;
			figures->ratio_value = total_of(upper->cell);
			figures->ratio_value /= total_of(lower->cell);
			figures->ratio_marks = lower->marks;
		}
	}
}

/* A call is short, so a figure in a large unit needs the decimals of a single count. */
static void format_figure(char *text, long double count, double scale, int decimals)
{
	for (double step = scale; step < 0.999 && decimals < MAX_DECIMALS; step *= 10)
		decimals++;
	snprintf(text, FIGURE, "%.*Lf", decimals, count * scale);
}

/* JSON has the counts themselves, and the others have them in the event's unit. */
static struct figures figures_of(const struct func_result *result, int event)
{
	double scale = options.format == FORMAT_JSON ? 1 : events->events[event].scale;
	const struct event_result *of = &result->events[event];
	const struct cell *cell = of->cell;
	__u64 calls = result->sum.rows->calls;
	struct figures figures = {};

	format_figure(figures.spread, of->spread, scale, 0);
	figures.counted = calls ? of->calls : of->counting;
	if (!figures.counted)
		return figures;

	figures.percent = calls ? MIN(100.0 * of->calls / calls, 100) : 100;
	/* It is not to be rounded up to all. */
	if (of->calls < calls)
		figures.percent = MIN(figures.percent, 99.99);
	format_figure(figures.total, total_of(cell), scale, 0);
	format_figure(figures.self, cell->sum - cell->children, scale, 0);
	if (of->calls) {
		format_figure(figures.mean, (long double)cell->sum / of->calls, scale, 1);
		format_figure(figures.min, ~cell->inverted_min, scale, 0);
		format_figure(figures.max, cell->max, scale, 0);
		find_ratio(&figures, result, event);
	}
	return figures;
}

static const char *or_else(const char *text, const char *otherwise)
{
	return *text ? text : otherwise;
}

static __u64 bucket_start(int bucket)
{
	return 1ULL << bucket >> 1;
}

static __u64 bucket_end(const struct func_result *result, int event, int bucket)
{
	return bucket == HIST_BUCKETS - 1 ? result->events[event].cell->max :
					    bucket_start(bucket + 1) - 1;
}

static void print_json_event(const struct func_result *result, int event)
{
	struct figures figures = figures_of(result, event);

	json_open(events->events[event].name, '{');
	json_value("total", "%s", or_else(figures.total, "null"));
	json_value("self", "%s", or_else(figures.self, "null"));
	json_value("mean", "%s", or_else(figures.mean, "null"));
	json_value("min", "%s", or_else(figures.min, "null"));
	json_value("max", "%s", or_else(figures.max, "null"));
	json_value("percent_counted", "%.2f", figures.percent);
	json_value("scale", "%.15g", events->events[event].scale);
	json_text("unit", events->events[event].unit);
	json_value("spread", "%s", figures.spread);
	json_value("clamped", "%llu", result->events[event].cell->clamped);
	json_marks(result->events[event].marks);
	if (result->sum.hists) {
		json_open("hist", '[');
		for (int i = 0; i < HIST_BUCKETS; i++) {
			if (result->events[event].hist->buckets[i])
				json_value(NULL, "{\"from\": %llu, \"to\": %llu, \"calls\": %llu}",
					   bucket_start(i), bucket_end(result, event, i),
					   result->events[event].hist->buckets[i]);
		}
		json_close(']');
	}
	json_close('}');
}

static void print_json(const struct func_result *result, double seconds)
{
	unsigned int ratios_given = 0;

	json_open(NULL, '{');
	if (options.scope.interval_ms)
		json_value("interval", "%.3f", seconds);
	json_text("function", result->function->name);
	json_value("calls", "%llu", result->sum.rows->calls);
	json_value("lost", "%llu", result->sum.rows->lost);
	json_value("unfinished", "%llu", result->unfinished);
	json_value("unmeasured", "%llu", result->sum.rows->unmeasured);
	json_gaps(result->gaps);

	json_open("aliases", '[');
	for (int i = 0; i < result->function->nr_aliases; i++)
		json_text(NULL, result->function->aliases[i]);
	json_close(']');

	json_open("events", '{');
	for (int i = 0; i < events->count; i++)
		print_json_event(result, i);
	json_close('}');

	for (int i = 0; i < events->count; i++) {
		struct figures figures = figures_of(result, i);

		json_ratio(figures.ratio, figures.ratio_value, &ratios_given);
	}
	json_close('}');
}

/* Only a row that has something to say in them has these fields. */
static void print_csv_remarks(const struct func_result *result, int event, const char *spread)
{
	char *marks = mark_names(result->events[event].marks, " ");
	const char *unit = events->events[event].unit;

	if (result->gaps || *marks || *unit) {
		csv_gaps(result->gaps);
		csv_text(marks);
		csv_value("%s", spread);
		csv_text(unit);
	}
	free(marks);
}

static void print_csv(const struct func_result *result, double seconds)
{
	for (int i = 0; i < events->count; i++) {
		struct figures figures = figures_of(result, i);

		if (options.scope.interval_ms)
			csv_value("%.3f", seconds);
		csv_text(result->function->name);
		csv_value("%llu", result->sum.rows->calls);
		csv_value("%llu", result->sum.rows->lost);
		csv_text(events->events[i].name);
		csv_value("%s", or_else(figures.total, NOT_COUNTED));
		csv_value("%s", figures.self);
		csv_value("%s", figures.mean);
		csv_value("%s", figures.min);
		csv_value("%s", figures.max);
		csv_value("%.2f", figures.percent);
		csv_value(figures.ratio ? "%.4f" : "", figures.ratio_value);
		csv_value("%s", figures.ratio ? figures.ratio->key : "");
		print_csv_remarks(result, i, figures.spread);
		csv_end();
	}
}

static void print_hist(const struct func_result *result, int event)
{
	const __u64 *buckets = result->events[event].hist->buckets;
	int first = HIST_BUCKETS, last = -1;
	__u64 most = 0;

	for (int i = 0; i < HIST_BUCKETS; i++) {
		if (buckets[i]) {
			first = MIN(first, i);
			last = i;
			most = MAX(most, buckets[i]);
		}
	}

	for (int i = first; i <= last; i++) {
		int width = (buckets[i] * BAR_WIDTH + most - 1) / most;

		out("  %12llu - %-12llu %10llu%s", bucket_start(i), bucket_end(result, event, i),
		    buckets[i], width ? " " : "");
		while (width--)
			out("#");
		out("\n");
	}
}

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
		out(" %13s %11s %9s %9s", figures.self, or_else(figures.mean, "-"),
		    or_else(figures.min, "-"), or_else(figures.max, "-"));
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
		const struct row *row = result->sum.rows;

		if (result->function->from_glob &&
		    !(row->calls || row->lost || result->unfinished)) {
			idle++;
			idle_gaps |= result->gaps;
			continue;
		}

		if (!shown++)
			out("  %*s %13s %13s %11s %9s %9s\n", width, "", "total", "self", "mean",
			    "min", "max");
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

/* The dearest first, by the first event. */
static int by_cost(const void *left, const void *right)
{
	const struct func_result *a = left, *b = right;

	if (total_of(a->events->cell) != total_of(b->events->cell))
		return total_of(a->events->cell) < total_of(b->events->cell) ? 1 : -1;
	return strcmp(a->function->name, b->function->name);
}

void print_func_results(struct func_result *results, int count, const struct event_list *list,
			double seconds)
{
	events = list;
	qsort(results, count, sizeof(*results), by_cost);

	if (options.format == FORMAT_TABLE)
		print_table(results, count, seconds);
	for (int i = 0; i < count; i++) {
		if (options.format == FORMAT_JSON)
			print_json(&results[i], seconds);
		else if (options.format == FORMAT_CSV)
			print_csv(&results[i], seconds);
	}
}
