// SPDX-License-Identifier: GPL-2.0
/* The results of "bpfpmu diff".  See print.h. */
#include <math.h>
#include <string.h>

#include "cli/options.h"
#include "diff/print.h"
#include "lib/flame.h"
#include "lib/origin.h"

#define FIGURES_WIDTH	64

const char * const figure_names[NR_FIGURES] = { "median", "min", "mean", "self", "total" };

static const char * const verdicts[] = {
	"same", "noise", "up", "down", "new", "gone", "not_counted",
};

static void json_number(const char *key, double value)
{
	json_value(key, isfinite(value) ? "%.2f" : "null", value);
}

static void json_path(const struct entry *entry)
{
	if (entry->parent)
		json_path(entry->parent);
	json_text(NULL, entry->name);
}

static void print_json(const struct entries *entries, const struct change *change, double limit)
{
	const struct entry *entry = change->entry;
	const char *doubt;
	json_t *unused;

	json_open(NULL, '{');
	json_text(entries->kind == OF_STAT ? "name" : "function", entry->name);
	if (entries->kind == OF_TREE) {
		json_open("path", '[');
		json_path(entry);
		json_close(']');
	}
	json_text("event", entries->event_names[change->event]);
	json_text("figure", figure_names[change->figure]);
	json_number("old", change->values[OLD]);
	json_number("new", change->values[NEW]);
	json_number("change", change->amount);
	json_number("percent", change->percent);
	json_number("noise", change->noise);
	json_text("verdict", verdicts[change->verdict]);
	json_value("regression", is_regression(change, limit) ? "true" : "false");
	if (entries->kind != OF_STAT) {
		json_value("old_calls", "%.0f", entry->sides[OLD].calls);
		json_value("new_calls", "%.0f", entry->sides[NEW].calls);
	}

	json_open("doubts", '[');
	json_object_foreach(entry->events[change->event].doubts, doubt, unused)
		json_text(NULL, doubt);
	json_close(']');
	json_origin();
	json_close('}');
}

static void out_number(double value, int width, bool with_sign)
{
	if (isfinite(value))
		out(with_sign ? "%+*.*f " : "%*.*f ", width, fabs(value) < 1e6, value);
	else
		out("%*s ", width, "-");
}

/* A node has as many of its callers as there is room for. */
static void print_line(const struct change *change)
{
	const struct entry *entry = change->entry;
	int room = (output_width() ?: USUAL_WIDTH) - FIGURES_WIDTH - strlen(entry->name);
	const char *doubt, *before = " [";
	json_t *unused;

	out_number(change->amount, 10, true);
	if (isfinite(change->percent))
		out("%+7.2f%% ", change->percent);
	else
		out("%8s ", "-");
	out_number(change->values[OLD], 10, false);
	out_number(change->values[NEW], 10, false);
	out_number(change->noise, 8, false);
	out("%-6s %-5s ", figure_names[change->figure],
	    change->verdict == IS_UNCOUNTED ? NOT_COUNTED : verdicts[change->verdict]);

	out_text(entry->name, 0);
	for (const struct entry *caller = entry->parent; caller; caller = caller->parent) {
		room -= strlen(caller->name) + 3;
		if (room < 0 && caller != entry->parent)
			break;
		out(" < ");
		out_text(caller->name, 0);
	}

	json_object_foreach(entry->events[change->event].doubts, doubt, unused) {
		out("%s", before);
		out_text(doubt, 0);
		before = ", ";
	}
	out(entry->events[change->event].doubts ? "]\n" : "\n");
}

/* A section has the changes of one event: either its selfs, or all the others. */
static int section_of(const struct change *change)
{
	return 2 * change->event + (change->figure == BY_SELF);
}

/* That of @first.  Returns its end. */
static const struct change *print_section(const struct entries *entries, const struct change *first,
					  const struct change *end)
{
	bool selfs = first->figure == BY_SELF;
	const struct change *change;
	int shown = 0, quiet = 0, hidden = 0;

	out_text(entries->event_names[first->event], 0);
	out(selfs ? " in each node itself, for each call of the root:\n" :
	    entries->kind == OF_STAT ? ":\n" : " for each call:\n");
	out("%10s %8s %10s %10s %8s\n", "change", selfs ? "of root" : "", "old", "new", "noise");

	for (change = first; change < end && section_of(change) == section_of(first); change++) {
		if (selfs && change->verdict <= IS_NOISE)
			quiet++;
		else if (options.top && shown++ >= options.top)
			hidden++;
		else
			print_line(change);
	}

	if (hidden)
		out("%d more not shown, for --top\n", hidden);
	if (quiet)
		out("%d node%s the same, or within the noise\n", quiet,
		    quiet == 1 ? " is" : "s are");
	return change;
}

void print_changes(const struct entries *entries, const struct changes *changes, double limit)
{
	const struct change *change = changes->at, *end = change + changes->count;

	for (int shown = 0; options.format == FORMAT_JSON && change < end; change++) {
		if (change > changes->at && section_of(change) != section_of(change - 1))
			shown = 0;
		if (!options.top || shown++ < options.top)
			print_json(entries, change, limit);
	}

	while (change < end) {
		change = print_section(entries, change, end);
		out(change < end ? "\n" : "");
	}
}

struct frames {
	struct frame *at;
	int count;
};

/* It is as wide as the larger side, so that what is gone shows too. */
static struct frame *add_frame(struct frames *frames, const struct change *change)
{
	double old = fmax(change->values[OLD], 0), new = fmax(change->values[NEW], 0);
	bool known = change->verdict != IS_UNCOUNTED;
	const char *detail = format_string("%s: %s from %.1f to %.1f", verdicts[change->verdict],
					   figure_names[change->figure], old, new);

	frames->at = grow(frames->at, frames->count, sizeof(*frames->at));
	frames->at[frames->count] = (struct frame){
		.name = change->entry->name, .depth = change->entry->depth, .width = fmax(old, new),
		.change = known && change->verdict > IS_NOISE ? new - old : 0,
		.detail = known ? detail : NOT_COUNTED,
	};
	return &frames->at[frames->count++];
}

static int by_name(const void *left, const void *right)
{
	const struct entry * const *a = left, * const *b = right;

	return strcmp((*a)->name, (*b)->name);
}

/* Returns its width. */
static double add_subtree(struct frames *frames, const struct entries *entries,
			  const struct entry *entry)
{
	struct change change = change_of_self(entries, entry, 0);
	int index = frames->count;
	double width = add_frame(frames, &change)->width;

	if (entry->nr_children)
		qsort(entry->children, entry->nr_children, sizeof(entry), by_name);
	for (int i = 0; i < entry->nr_children; i++)
		width += add_subtree(frames, entries, entry->children[i]);
	frames->at[index].width = width;
	return width;
}

struct error *draw_changes(const struct entries *entries, const struct changes *changes,
			   const char *path)
{
	struct frames frames = {};

	for (int i = 0; i < changes->count && !changes->at[i].event; i++) {
		if (entries->kind != OF_TREE)
			add_frame(&frames, &changes->at[i]);
		else if (changes->at[i].figure != BY_SELF)
			add_subtree(&frames, entries, changes->at[i].entry);
	}
	return write_flame_graph(path, format_string("%s: red has gone up, and blue down",
						     *entries->event_names),
				 frames.at, frames.count, true);
}
