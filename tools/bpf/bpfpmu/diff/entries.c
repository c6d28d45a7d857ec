// SPDX-License-Identifier: GPL-2.0
/* Matching rows, and estimating their figures.  See entries.h. */
#include <math.h>
#include <string.h>

#include <probe/spec.h>

#include "diff/entries.h"
#include "lib/values.h"

/* That of PATH:SYMBOL, with its colon; or 0. */
static size_t length_of_place(const char *name)
{
	const char *slash = strchr(name, '/'), *colon = slash ? strchr(slash, ':') : NULL;

	return colon ? colon + 1 - name : 0;
}

/* Two builds of a program are two files.  So if a side has only one, its path means nothing. */
static bool has_one_place(const struct input *input)
{
	const char *first = NULL;
	json_t *run, *row;
	size_t i, j;

	json_array_foreach(input->runs, i, run) {
		json_array_foreach(run, j, row) {
			const char *name = text_in(row, "function") ?: "";

			if (!length_of_place(name))
				continue;
			first = first ?: name;
			if (strncmp(name, first, length_of_place(first)))
				return false;
		}
	}
	return true;
}

/* @key tells it from its siblings. */
static struct entry *entry_for(struct entries *entries, struct entry *parent, const char *key,
			       const char *name)
{
	char *whole = format_string("%p %s", parent, key);
	const json_t *number = json_object_get(entries->by_key, whole);
	struct entry *entry;

	if (!number)
		json_object_set_new_nocheck(entries->by_key, whole, json_integer(entries->count));
	free(whole);
	if (number)
		return entries->at[json_integer_value(number)];

	entry = xalloc(1, sizeof(*entry));
	*entry = (struct entry){
		.name = allocated(strdup(name)), .parent = parent,
		.root = parent ? parent->root : entry, .depth = parent ? parent->depth + 1 : 0,
		.events = xalloc(entries->nr_events, sizeof(*entry->events)),
	};
	entries->at = grow(entries->at, entries->count, sizeof(entry));
	entries->at[entries->count++] = entry;
	if (parent) {
		parent->children = grow(parent->children, parent->nr_children, sizeof(entry));
		parent->children[parent->nr_children++] = entry;
	}
	return entry;
}

static struct entry *entry_of_function(struct entries *entries, struct entry *parent,
				       const char *symbol, bool one_place)
{
	size_t length, place = length_of_place(symbol);
	struct entry *entry;
	char *name, *key;

	probe_copy_of(symbol + place, &length);
	name = allocated(strndup(symbol, place + length));
	key = one_place && place ? name + place - 1 : name;
	entry = entry_for(entries, parent, key, one_place ? name + place : name);
	free(name);
	return entry;
}

/* A task goes by its name, as its id is another in each run. */
static struct entry *entry_of_counts(struct entries *entries, const json_t *row)
{
	double cpu = number_in(row, "cpu");
	const char * const parts[] = {
		text_in(row, "cgroup"), isnan(cpu) ? NULL : format_string("CPU%g", cpu),
		text_in(row, "comm"),
	};
	const char *name = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i])
			name = name ? format_string("%s %s", name, parts[i]) : parts[i];
	}
	return entry_for(entries, NULL, name ?: "", name ?: "all");
}

static struct entry *entry_of_row(struct entries *entries, const json_t *row, bool one_place)
{
	struct entry *entry = NULL;
	json_t *name;
	size_t i;

	if (entries->kind == OF_STAT)
		return entry_of_counts(entries, row);
	if (entries->kind == OF_FUNC)
		return entry_of_function(entries, NULL, text_in(row, "function"), one_place);

	json_array_foreach(json_object_get(row, "path"), i, name)
		entry = entry_of_function(entries, entry, json_string_value(name), one_place);
	return entry;
}

static void add_doubt(struct entry_event *event, const char *word)
{
	event->doubts = event->doubts ?: allocated(json_object());
	json_object_set(event->doubts, word, json_true());
}

static void add_doubts(struct entry_event *event, const json_t *row, const json_t *figures)
{
	const json_t *lists[] = {
		json_object_get(row, "incomplete"), json_object_get(figures, "incomplete"),
		json_object_get(figures, "marks"),
	};
	json_t *word;
	size_t j;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		json_array_foreach(lists[i], j, word)
			add_doubt(event, json_string_value(word) ?: "marked");
	}
	if (number_in(row, "lost") > 0)
		add_doubt(event, "lost");
	if (number_in(figures, "percent_counted") < 100)
		add_doubt(event, "partly_counted");
}

static void add_calls(struct sums *sums, const json_t *figures, double calls)
{
	double mean = number_in(figures, "mean"), min = number_in(figures, "min");
	double variance = pow(number_in(figures, "stddev"), 2);

	/* No calls between those two extremes can have a larger one. */
	if (isnan(variance))
		variance = fmax((number_in(figures, "max") - mean) * (mean - min), 0);

	sums->median = sums->calls ? NAN : number_in(figures, "median");
	sums->median_error = fmax(number_in(figures, "median_error"), 0);
	sums->min = sums->calls ? fmin(sums->min, min) : min;
	sums->spread = fmax(sums->spread, number_in(figures, "spread"));
	sums->drift = fmax(sums->drift, number_in(figures, "drift"));
	sums->calls += calls;
	sums->sum += calls * mean;
	sums->squares += calls * (variance + mean * mean);
}

static void add_row(const struct entries *entries, struct entry *entry, const json_t *row)
{
	double calls = fmax(number_in(row, "calls"), 0);

	entry->in_run |= entries->kind == OF_STAT || calls;
	entry->calls += calls;
	entry->nested += fmax(number_in(row, "nested"), 0);

	for (int i = 0; i < entries->nr_events; i++) {
		const json_t *figures = json_object_get(json_object_get(row, "events"),
							entries->event_names[i]);
		struct entry_event *event = &entry->events[i];

		if (entries->kind != OF_STAT && !calls)
			continue;
		if (isnan(number_in(figures, "total")) ||
		    (calls && isnan(number_in(figures, "mean")))) {
			event->uncounted = true;
			continue;
		}

		add_doubts(event, row, figures);
		event->run.total += number_in(figures, "total");
		event->run.self += fmax(number_in(figures, "self"), 0);
		if (calls)
			add_calls(&event->run, figures, calls);
	}
}

static void add_estimate(struct estimate *estimate, double value, double noise)
{
	if (isnan(value))
		return;
	estimate->runs++;
	estimate->sum += value;
	estimate->squares += value * value;
	estimate->noise += noise;
}

/* Of the sum of its calls. */
static double variance_of(const struct sums *sums)
{
	return sums->calls ? fmax(sums->squares - sums->sum * sums->sum / sums->calls, 0) : 0;
}

static void add_drifts(json_t *by_function, const struct entry *entry, int event, bool deep)
{
	for (int i = 0; i < entry->nr_children; i++) {
		const struct entry *child = entry->children[i];
		double drift = child->events[event].run.drift * child->calls;

		if (drift) {
			drift += json_real_value(json_object_get(by_function, child->name));
			json_object_set_new_nocheck(by_function, child->name, json_real(drift));
		}
		if (deep)
			add_drifts(by_function, child, event, deep);
	}
}

/*
 * What the drift of its children's probes, or with @deep of all below, can add to the sum of its
 * calls.  All calls of one function drift alike, and each function by itself.
 */
static double drift_in(const struct entry *entry, int event, bool deep)
{
	json_t *by_function = allocated(json_object()), *drift;
	const char *name;
	double all = 0;

	add_drifts(by_function, entry, event, deep);
	json_object_foreach(by_function, name, drift)
		all = hypot(all, json_real_value(drift));
	json_decref(by_function);
	return all;
}

static void estimate_calls(const struct entry *entry, int event, struct estimate *figures)
{
	const struct sums *sums = &entry->events[event].run;
	double mean = sums->sum / sums->calls;
	/* Each run has calibrated its probes afresh.  And one call says nothing of the next. */
	double probes = sums->calls > 1 ? sums->spread * (1 + entry->nested / entry->calls) : NAN;

	probes += drift_in(entry, event, true) / sums->calls;
	add_estimate(&figures[BY_MEDIAN], sums->median, sums->median_error + probes);
	add_estimate(&figures[BY_MIN], sums->min,
		     fmax(mean - sums->min, 0) / sqrt(sums->calls) + probes);
	add_estimate(&figures[BY_MEAN], mean,
		     DEVIATIONS * sqrt(variance_of(sums)) / sums->calls + probes);
}

/*
 * A self is the difference of the node's calls and its children's, and some calls come in only
 * some of the root's.  But however unlike a node's calls are, it cannot vary more than the root.
 */
static void estimate_self(const struct entry *entry, int event, struct estimate *figures)
{
	const struct sums *sums = &entry->events[event].run;
	double roots = entry->root->calls, irregular = fabs(remainder(entry->calls, roots));
	double variance = variance_of(sums) + sums->variance +
			  irregular * pow(sums->self / entry->calls, 2);
	double most = variance_of(&entry->root->events[event].run);
	double noise = DEVIATIONS * sqrt(fmin(variance, most)) +
		       sums->spread * (entry->calls + entry->children_calls) +
		       drift_in(entry, event, false);

	add_estimate(&figures[BY_SELF], sums->self / roots, roots > 1 ? noise / roots : NAN);
}

/* Its children have been done. */
static void estimate_entry(const struct entries *entries, struct entry *entry, enum side side)
{
	entry->sides[side].present = true;
	entry->sides[side].calls += entry->calls;
	if (entry->parent)
		entry->parent->children_calls += entry->calls;

	for (int i = 0; i < entries->nr_events; i++) {
		struct estimate *figures = entry->events[i].figures[side];
		const struct sums *sums = &entry->events[i].run;

		if (entry->parent)
			entry->parent->events[i].run.variance += variance_of(sums);
		if (entries->kind == OF_STAT)
			add_estimate(&figures[BY_TOTAL], sums->total, NAN);
		if (sums->calls)
			estimate_calls(entry, i, figures);
		if (sums->calls && entries->kind == OF_TREE)
			estimate_self(entry, i, figures);
	}
}

static void end_run(struct entries *entries, enum side side)
{
	for (int i = entries->count - 1; i >= 0; i--) {
		if (entries->at[i]->in_run && entries->at[i]->root->in_run)
			estimate_entry(entries, entries->at[i], side);
	}

	for (int i = 0; i < entries->count; i++) {
		struct entry *entry = entries->at[i];

		entry->in_run = false;
		entry->calls = 0;
		entry->nested = 0;
		entry->children_calls = 0;
		for (int event = 0; event < entries->nr_events; event++)
			entry->events[event].run = (struct sums){};
	}
	entries->runs[side]++;
}

void add_side(struct entries *entries, enum side side, const struct input *input)
{
	bool one_place = has_one_place(input);
	json_t *run, *row;
	size_t i, j;

	entries->by_key = entries->by_key ?: allocated(json_object());
	json_array_foreach(input->runs, i, run) {
		json_array_foreach(run, j, row)
			add_row(entries, entry_of_row(entries, row, one_place), row);
		end_run(entries, side);
	}
}
