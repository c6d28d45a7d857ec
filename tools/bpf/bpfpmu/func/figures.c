// SPDX-License-Identifier: GPL-2.0
/* A result as text.  See figures.h. */
#include <stdlib.h>
#include <sys/param.h>

#include "func/figures.h"
#include "lib/gaps.h"
#include "lib/marks.h"
#include "lib/origin.h"

#define BAR_WIDTH	40
#define MAX_DECIMALS	12

static const struct event_list * const events = &measurement.events;

static void find_ratio(struct figures *figures, const struct func_result *result, int event)
{
	const struct event_result *upper = &result->events[event];

	for (int i = 0; i < events->count; i++) {
		const struct ratio *ratio = ratio_of(&events->events[event], &events->events[i]);
		const struct event_result *lower = &result->events[i];

		if (ratio && lower->total && lower->calls == upper->calls) {
			figures->ratio = ratio;
			figures->ratio_value = upper->total;
			figures->ratio_value /= lower->total;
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

struct figures figures_of(const struct func_result *result, int event)
{
	double scale = options.format == FORMAT_JSON ? 1 : events->events[event].scale;
	const struct event_result *of = &result->events[event];
	const struct cell *cell = of->cell;
	__u64 calls = result->sum.tallies->calls;
	struct figures figures = {};

	format_figure(figures.spread, of->spread, scale, 0);
	figures.counted = calls ? of->calls : of->counting;
	if (!figures.counted)
		return figures;

	figures.percent = calls ? MIN(100.0 * of->calls / calls, 100) : 100;
	/* It is not to be rounded up to all. */
	if (of->calls < calls)
		figures.percent = MIN(figures.percent, 99.99);
	format_figure(figures.total, of->total, scale, 0);
	format_figure(figures.self, of->self, scale, 0);
	if (of->calls) {
		format_figure(figures.mean, (long double)cell->sum / of->calls, scale, 1);
		format_figure(figures.min, ~cell->inverted_min, scale, 0);
		format_figure(figures.max, cell->max, scale, 0);
		find_ratio(&figures, result, event);
	}
	if (of->statistics.known)
		format_figure(figures.median, of->statistics.median, scale, 0);
	return figures;
}

const char *or_else(const char *text, const char *otherwise)
{
	return *text ? text : otherwise;
}

double share_of(const struct func_result *result, const struct func_result *root, int event)
{
	const struct event_result *of = &result->events[event];

	if (!root->events[event].total || (result->sum.tallies->calls && !of->calls))
		return -1;
	return 100.0 * of->total / root->events[event].total;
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

static void print_json_event(const struct func_result *result, const struct func_result *root,
			     int event)
{
	const struct statistics *statistics = &result->events[event].statistics;
	double share = root ? share_of(result, root, event) : 0;
	struct figures figures = figures_of(result, event);

	json_open(events->events[event].name, '{');
	json_value("total", "%s", or_else(figures.total, "null"));
	json_value("self", "%s", or_else(figures.self, "null"));
	json_value("mean", "%s", or_else(figures.mean, "null"));
	json_value("median", "%s", or_else(figures.median, "null"));
	json_value("min", "%s", or_else(figures.min, "null"));
	json_value("max", "%s", or_else(figures.max, "null"));
	if (root) {
		json_value("share", share < 0 ? "null" : "%.2f", share);
		json_value("drift", "%lld", result->events[event].drift);
	}
	json_value("median_error", statistics->known ? "%.1f" : "null", statistics->median_error);
	json_value("stddev", statistics->known ? "%.1f" : "null", statistics->stddev);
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

void json_result(const struct func_result *result, const struct func_result *root, double seconds)
{
	unsigned int ratios_given = 0;

	if (options.scope.interval_ms)
		json_value("interval", "%.3f", seconds);
	json_text("function", result->function->name);
	json_value("calls", "%llu", result->sum.tallies->calls);
	json_value("lost", "%llu", result->sum.tallies->lost);
	json_value("unfinished", "%llu", result->unfinished);
	json_value("unmeasured", "%llu", result->sum.tallies->unmeasured);
	json_value("nested", "%llu", result->sum.tallies->nested);
	json_gaps(result->gaps);

	json_open("aliases", '[');
	for (int i = 0; i < result->function->nr_aliases; i++)
		json_text(NULL, result->function->aliases[i]);
	json_close(']');

	json_open("events", '{');
	for (int i = 0; i < events->count; i++)
		print_json_event(result, root, i);
	json_close('}');

	for (int i = 0; i < events->count; i++) {
		struct figures figures = figures_of(result, i);

		json_ratio(figures.ratio, figures.ratio_value, &ratios_given);
	}
	json_value("raw", measurement.chosen.raw ? "true" : "false");
	json_value("interrupts_excluded", measurement.without_interrupts ? "true" : "false");
	json_origin();
}

void csv_result(const struct func_result *result, int event, double seconds, bool all)
{
	char *marks = mark_names(result->events[event].marks, " ");
	struct figures figures = figures_of(result, event);
	const char *unit = events->events[event].unit;

	if (options.scope.interval_ms)
		csv_value("%.3f", seconds);
	csv_text(result->function->name);
	csv_value("%llu", result->sum.tallies->calls);
	csv_value("%llu", result->sum.tallies->lost);
	csv_text(events->events[event].name);
	csv_value("%s", or_else(figures.total, NOT_COUNTED));
	csv_value("%s", figures.self);
	csv_value("%s", figures.mean);
	csv_value("%s", figures.min);
	csv_value("%s", figures.max);
	csv_value("%.2f", figures.percent);
	csv_value(figures.ratio ? "%.4f" : "", figures.ratio_value);
	csv_value("%s", figures.ratio ? figures.ratio->key : "");
	if (all || result->gaps || *marks || *unit) {
		csv_gaps(result->gaps);
		csv_text(marks);
		csv_value("%s", figures.spread);
		csv_text(unit);
	}
	free(marks);
}

void print_hist(const struct func_result *result, int event)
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
