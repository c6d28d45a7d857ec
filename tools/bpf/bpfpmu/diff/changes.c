// SPDX-License-Identifier: GPL-2.0
/* Judging the changes.  See changes.h. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/changes.h"
#include "lib/values.h"

/* JSON has a mean to one decimal. */
#define ROUNDING	0.05

/* Two figures of one change agree if they are within this part of it. */
#define AGREEMENT	0.1

/* Over @runs, of which those that lack the figure count as zero. */
static double noise_of(const struct estimate *estimate, int runs)
{
	double within = estimate->runs ? estimate->noise / estimate->runs / sqrt(runs) : 0;
	double squares = estimate->squares - estimate->sum * estimate->sum / runs;

	if (runs < 2)
		return within;

	/* A few runs may agree by chance, so it takes more standard errors, as Student's t does. */
	return fmax(within, DEVIATIONS * (1 + 3.0 / (runs - 1) / (runs - 1)) *
			    sqrt(fmax(squares, 0) / (runs - 1) / runs));
}

bool stands_out(const struct change *change)
{
	return fabs(change->amount) > fmax(change->noise, ROUNDING);
}

static enum verdict verdict_on(const struct change *change)
{
	const struct entry *entry = change->entry;

	if (entry->events[change->event].uncounted)
		return IS_UNCOUNTED;
	if (entry->sides[OLD].present != entry->sides[NEW].present)
		return entry->sides[NEW].present ? IS_NEW : IS_GONE;
	if (stands_out(change))
		return change->amount > 0 ? IS_UP : IS_DOWN;
	return fabs(change->amount) > ROUNDING ? IS_NOISE : IS_SAME;
}

static struct change change_of(const struct entries *entries, const struct entry *entry, int event,
			       enum figure figure)
{
	struct change change = { .entry = entry, .event = event, .figure = figure };
	const struct entry_event *of = &entry->events[event];
	const struct estimate *root = &entry->root->events[event].figures[OLD][BY_MEAN];
	double base;

	for (enum side side = OLD; side < NR_SIDES; side++) {
		const struct estimate *estimate = &of->figures[side][figure];
		int runs = estimate->runs;

		if (figure == BY_SELF)
			runs = entry->root->events[event].figures[side][BY_MEAN].runs;
		else if (figure == BY_TOTAL && runs)
			runs = entries->runs[side];
		change.values[side] = runs && !of->uncounted ? estimate->sum / runs : NAN;
		change.noise = hypot(change.noise, runs ? noise_of(estimate, runs) : NAN);
	}

	base = figure == BY_SELF ? root->sum / root->runs : change.values[OLD];
	change.amount = change.values[NEW] - change.values[OLD];
	change.percent = change.amount ? 100 * change.amount / base : 0;
	change.verdict = verdict_on(&change);
	return change;
}

static bool has_medians(const struct entry_event *event)
{
	return event->figures[OLD][BY_MEDIAN].runs == event->figures[OLD][BY_MEAN].runs &&
	       event->figures[NEW][BY_MEDIAN].runs == event->figures[NEW][BY_MEAN].runs;
}

/* Is it called in most calls of @caller?  If not, each run has other calls behind its median. */
static bool is_usual(const struct entry *entry, const struct entry *caller)
{
	return 2 * entry->sides[OLD].calls > caller->sides[OLD].calls &&
	       2 * entry->sides[NEW].calls > caller->sides[NEW].calls;
}

/* The change in a node's median, for each call of the root.  It is 0 unless it is sure. */
static double median_shift(const struct entries *entries, const struct entry *entry, int event)
{
	struct change median = change_of(entries, entry, event, BY_MEDIAN);

	if (!has_medians(&entry->events[event]) || !stands_out(&median))
		return 0;
	return median.amount * entry->sides[NEW].calls / entry->root->sides[NEW].calls;
}

/*
 * A few slow calls give a self much noise, and leave the medians alone.  So if the node's median
 * has moved, less those of its usual callees, by what its self has, the self's change is no chance.
 */
struct change change_of_self(const struct entries *entries, const struct entry *entry, int event)
{
	struct change self = change_of(entries, entry, event, BY_SELF);
	double shift = median_shift(entries, entry, event), doubt;

	if (!shift || stands_out(&self) || !is_usual(entry, entry->root))
		return self;

	for (int i = 0; i < entry->nr_children; i++) {
		if (is_usual(entry->children[i], entry))
			shift -= median_shift(entries, entry->children[i], event);
	}
	doubt = fabs(self.amount - shift);
	if (doubt < AGREEMENT * fabs(shift)) {
		self.noise = doubt;
		self.verdict = verdict_on(&self);
	}
	return self;
}

/*
 * The median is the steadier, or failing that the minimum.  But neither sees a change to fewer
 * than half of the calls, so the mean is taken if it is sure of something that they have missed.
 */
static struct change change_of_call(const struct entries *entries, const struct entry *entry,
				    int event)
{
	struct change usual = change_of(entries, entry, event,
					has_medians(&entry->events[event]) ? BY_MEDIAN : BY_MIN);
	struct change mean = change_of(entries, entry, event, BY_MEAN);
	double surely = mean.amount - fmax(mean.noise, ROUNDING);

	if (stands_out(&mean) && (!stands_out(&usual) || surely > fmax(usual.amount, 0)))
		return mean;
	return usual;
}

static int rank_of(const struct change *change)
{
	if (stands_out(change))
		return 0;
	return change->verdict >= IS_NEW ? 1 : 2;
}

static int by_path(const struct entry *a, const struct entry *b)
{
	if (!a || !b)
		return !b - !a;
	return strcmp(a->name, b->name) ?: by_path(a->parent, b->parent);
}

static int largest_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	double of_a = fmax(fabs(a->percent), 0), of_b = fmax(fabs(b->percent), 0);

	return a->event - b->event ?: (b->figure == BY_SELF) - (a->figure == BY_SELF) ?:
	       rank_of(a) - rank_of(b) ?: (of_a < of_b) - (of_a > of_b) ?:
	       by_path(a->entry, b->entry);
}

static void add_change(struct changes *changes, struct change change)
{
	changes->at = grow(changes->at, changes->count, sizeof(change));
	changes->at[changes->count++] = change;
}

struct changes find_changes(const struct entries *entries)
{
	struct changes changes = {};

	for (int i = 0; i < entries->count * entries->nr_events; i++) {
		const struct entry *entry = entries->at[i / entries->nr_events];
		const struct entry_side *roots = entry->root->sides;
		int event = i % entries->nr_events;

		if (!entry->sides[OLD].present && !entry->sides[NEW].present)
			continue;
		if (entries->kind == OF_STAT)
			add_change(&changes, change_of(entries, entry, event, BY_TOTAL));
		else if (!entry->parent)
			add_change(&changes, change_of_call(entries, entry, event));
		if (entries->kind == OF_TREE && roots[OLD].present && roots[NEW].present)
			add_change(&changes, change_of_self(entries, entry, event));
	}
	if (changes.count)
		qsort(changes.at, changes.count, sizeof(*changes.at), largest_first);
	return changes;
}

bool is_regression(const struct change *change, double percent)
{
	return change->figure != BY_SELF && change->verdict == IS_UP && change->percent > percent;
}
