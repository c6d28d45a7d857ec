// SPDX-License-Identifier: GPL-2.0
/* The results of "bpfpmu tree", as a table for each event.  See print.h. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "func/figures.h"
#include "lib/gaps.h"
#include "lib/marks.h"
#include "lib/text.h"
#include "tree/print.h"

#define LEAST_ROOM	16

enum column { CALLS, TOTAL, SELF, MEAN, MEDIAN, LEAST, SHARE, NR_COLUMNS };

static const char * const headings[NR_COLUMNS] = {
	"calls", "total", "self", "mean", "median", "min", "share",
};

struct line {
	char cells[NR_COLUMNS][FIGURE];
	char *name;
	char signs[5];
};

struct layout {
	int widths[NR_COLUMNS];
	int room;		/* for a name and its indent */
	int indent;		/* for each level */
	bool cuts;
};

const char *short_name(const struct node *node)
{
	const char *name = node->result.function->name, *root = node->root->result.function->name;
	size_t place = strcspn(root, ":") + 1;

	return node->parent && place <= strlen(root) && !strncmp(name, root, place) ? name + place :
										      name;
}

static bool lacks_calls(const struct func_result *result, int event)
{
	return result->sum.tallies->lost || result->unfinished ||
	       result->events[event].calls < result->sum.tallies->calls;
}

static void fill_line(struct line *line, const struct node *node, int event)
{
	const struct func_result *result = &node->result;
	double share = share_of(result, &node->root->result, event);
	struct figures figures = figures_of(result, event);
	const char * const texts[] = {
		figures.total, figures.self, figures.mean, figures.median, figures.min,
	};
	const char *cut = node->cut || node->dropped ? "*" : "";
	const char *marked = result->events[event].marks ? "?" : "";
	const char *lacking = lacks_calls(result, event) ? "!" : "";

	sprintf(line->cells[CALLS], "%llu", result->sum.tallies->calls);
	for (enum column column = TOTAL; column <= LEAST; column++)
		sprintf(line->cells[column], "%s", or_else(texts[column - TOTAL], "-"));
	if (!figures.counted)
		sprintf(line->cells[TOTAL], NOT_COUNTED);
	sprintf(line->cells[SHARE], share < 0 ? "-" : "%.1f%%", share);

	line->name = for_terminal(short_name(node));
	if (*cut || *marked || *lacking)
		sprintf(line->signs, " %s%s%s", cut, marked, lacking);
}

static struct layout lay_out(const struct forest *forest, const struct line *lines)
{
	int width = output_width();
	struct layout layout = { .room = width ?: USUAL_WIDTH, .indent = 2, .cuts = width };

	for (enum column column = 0; column < NR_COLUMNS; column++) {
		int *widest = &layout.widths[column];

		*widest = strlen(headings[column]);
		for (int i = 0; i < forest->count; i++)
			*widest = MAX(*widest, (int)strlen(lines[i].cells[column]));
		layout.room -= *widest + 1;
	}

	layout.room = MAX(layout.room - 1, LEAST_ROOM);
	for (int i = 0; i < forest->count; i++) {
		if (forest->nodes[i]->depth * 2 + (int)strlen(lines[i].name) > layout.room)
			layout.indent = 1;
	}
	return layout;
}

/* If its indent leaves a name no room, the line has its depth as a number instead. */
static bool print_name(const struct line *line, int depth, const struct layout *layout)
{
	int room = layout->room - strlen(line->signs), length = strlen(line->name);
	bool by_number = depth && depth * layout->indent + length > room;
	char indent[16] = "";

	if (by_number)
		room -= sprintf(indent, "%d> ", depth);
	out("%*s", by_number ? MAX(room - length, 0) + (int)strlen(indent) :
			       depth * layout->indent, indent);

	if (layout->cuts && length > room) {
		/* Not in the middle of a character. */
		for (length = room - 2; (line->name[length] & 0xc0) == 0x80; length--)
			;
	}
	out("%.*s%s%s\n", length, line->name, line->name[length] ? ".." : "", line->signs);
	return by_number;
}

static bool is_idle(const struct node *node)
{
	return node->result.function->from_glob && !node->parent && !node->nr_children &&
	       !node->result.sum.tallies->calls && !lacks_calls(&node->result, 0);
}

/* Returns whether a line has its depth as a number. */
static bool print_event(const struct forest *forest, int event)
{
	const struct event *kind = &measurement.events.events[event];
	struct line *lines = xalloc(forest->count, sizeof(*lines));
	bool by_number = false;
	struct layout layout;

	for (int i = 0; i < forest->count; i++)
		fill_line(&lines[i], forest->nodes[i], event);
	layout = lay_out(forest, lines);

	out_text(kind->name, 0);
	out(*kind->unit ? ", in " : "");
	out_text(kind->unit, 0);
	out(":\n");
	for (enum column column = 0; column < NR_COLUMNS; column++)
		out("%*s ", layout.widths[column], headings[column]);
	out(" function\n");

	for (int i = 0; i < forest->count; i++) {
		if (!is_idle(forest->nodes[i])) {
			for (enum column column = 0; column < NR_COLUMNS; column++)
				out("%*s ", layout.widths[column], lines[i].cells[column]);
			out(" ");
			by_number |= print_name(&lines[i], forest->nodes[i]->depth, &layout);
			if (forest->nodes[i]->result.sum.hists)
				print_hist(&forest->nodes[i]->result, event);
		}
		free(lines[i].name);
	}
	out("\n");
	free(lines);
	return by_number;
}

static void print_legend(const struct forest *forest)
{
	__u64 lost = 0, unfinished = 0, uncounted = 0;
	unsigned int marks = 0;
	char *names;
	int idle = 0;

	for (int i = 0; i < forest->count; i++) {
		const struct func_result *result = &forest->nodes[i]->result;
		__u64 counted = ULLONG_MAX;

		for (int event = 0; event < measurement.events.count; event++) {
			marks |= result->events[event].marks;
			counted = MIN(counted, result->events[event].calls);
		}
		idle += is_idle(forest->nodes[i]);
		lost += result->sum.tallies->lost;
		unfinished += result->unfinished;
		uncounted += result->sum.tallies->calls - counted;
	}

	names = mark_names(marks, ", ");
	if (forest->cut)
		out("* Its self has callees that were cut, as asked: %llu calls in all.\n",
		    forest->cut);
	if (forest->dropped)
		out("* Its self has callees that were dropped: %llu calls in all.\n",
		    forest->dropped);
	if (marks)
		out("? Its figures are marked: %s.\n", names);
	if (lost || unfinished || uncounted)
		out("! It lacks calls: %llu lost, %llu unfinished and %llu not counted in all.\n",
		    lost, unfinished, uncounted);
	if (idle)
		out("%d matching function%s not called.\n", idle, idle == 1 ? " was" : "s were");
	free(names);
}

void print_tree_table(const struct forest *forest, double seconds)
{
	bool by_number = false;

	if (options.scope.interval_ms)
		out("\n# %.3f s\n", seconds);
	for (int event = 0; event < measurement.events.count; event++)
		by_number |= print_event(forest, event);

	if (by_number)
		out("N> is the depth of a name that has no room for its indent.\n");
	print_legend(forest);
	out("What is inlined or cannot be probed is in its caller's self.\n");
	if (measurement.chosen.no_interrupts)
		out("Interrupts are left out: %llu.\n", forest->interrupts);
	if (forest->nodes[0]->result.gaps) {
		out("There may have been more calls");
		out_gaps(forest->nodes[0]->result.gaps);
		out("\n");
	}
}
