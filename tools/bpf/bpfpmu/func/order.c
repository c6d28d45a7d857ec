// SPDX-License-Identifier: GPL-2.0
/* The order of results.  See order.h. */
#include <string.h>

#include "func/order.h"

enum figure { TOTAL, SELF, MEAN, MEDIAN, LEAST, MOST, CALLS, NAME, NR_FIGURES };

static const char * const names[NR_FIGURES] = {
	"total", "self", "mean", "median", "min", "max", "calls", "name",
};

static enum figure figure;
static int event;

static bool find_figure(const char *name)
{
	for (enum figure each = 0; each < NR_FIGURES; each++) {
		if (!strcasecmp(name, names[each])) {
			figure = each;
			return true;
		}
	}
	return false;
}

void choose_order(const char *key, const struct event_list *events)
{
	if (!key || find_figure(key))
		return;

	/* An event's own name can have dots. */
	for (event = 0; event < events->count; event++) {
		size_t length = strlen(events->events[event].name);

		if (!strncasecmp(key, events->events[event].name, length) &&
		    (!key[length] || (key[length] == '.' && find_figure(key + length + 1))))
			return;
	}
	die_usage("--sort has no key '%s'\n%s\n%s %s or %s.self.", key,
		  "The keys are name, calls, and the first event's total, self, mean, median, min",
		  "and max.  Any event that is counted can be named, as in", events->events->name,
		  events->events->name);
}

int chosen_event(void)
{
	return event;
}

/* What is not known comes last. */
static long double figure_of(const struct func_result *result)
{
	const struct event_result *of = &result->events[event];

	switch (figure) {
	case TOTAL:
		return of->total;
	case SELF:
		return of->self;
	case MEAN:
		return of->calls ? (long double)of->cell->sum / of->calls : -1;
	case MEDIAN:
		return of->statistics.known ? of->statistics.median : -1;
	case LEAST:
		return of->calls ? (long double)~of->cell->inverted_min : -1;
	case MOST:
		return of->calls ? (long double)of->cell->max : -1;
	case CALLS:
		return result->sum.tallies->calls;
	default:
		return 0;
	}
}

int compare_results(const struct func_result *a, const struct func_result *b)
{
	long double of_a = figure_of(a), of_b = figure_of(b);

	return (of_a < of_b) - (of_a > of_b) ?: strcmp(a->function->name, b->function->name);
}
