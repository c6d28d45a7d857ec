// SPDX-License-Identifier: GPL-2.0
/* The results of "bpfpmu tree", for programs.  See print.h. */
#include <stdlib.h>
#include <string.h>

#include "func/figures.h"
#include "func/order.h"
#include "lib/flame.h"
#include "lib/origin.h"
#include "lib/text.h"
#include "tree/print.h"

static const struct event_list * const events = &measurement.events;

static void json_path(const struct node *node)
{
	if (node->parent)
		json_path(node->parent);
	json_text(NULL, node->result.function->name);
}

void print_tree_json(const struct forest *forest, double seconds)
{
	for (int i = 0; i < forest->count; i++) {
		const struct node *node = forest->nodes[i];

		json_open(NULL, '{');
		json_open("path", '[');
		json_path(node);
		json_close(']');
		json_value("cut", "%llu", node->cut);
		json_value("dropped", "%llu", node->dropped);
		json_result(&node->result, &node->root->result, seconds);
		json_row_number(i, forest->count);
		json_close('}');
	}
}

/* Readers split a line at each semicolon, and take a number after a space for a count. */
static void put_folded_path(FILE *file, const struct node *node)
{
	char *name = for_terminal(node->result.function->name);

	if (node->parent) {
		put_folded_path(file, node->parent);
		fputc(';', file);
	}
	for (const char *c = name; *c; c++) {
		bool ends_in_number = *c == ' ' && !c[1 + strspn(c + 1, "0123456789.")];

		fprintf(file, *c == ';' || ends_in_number ? "\\x%02x" : "%c", *c);
	}
	free(name);
}

static char *folded_path(const struct node *node)
{
	char *text;
	size_t size;
	FILE *file = allocated(open_memstream(&text, &size));

	put_folded_path(file, node);
	fclose(file);
	return text;
}

void print_tree_csv(const struct forest *forest, double seconds)
{
	for (int i = 0; i < forest->count; i++) {
		const struct node *node = forest->nodes[i];
		char *path = folded_path(node);

		for (int event = 0; event < events->count; event++) {
			double share = share_of(&node->result, &node->root->result, event);

			csv_result(&node->result, event, seconds, true);
			csv_value("%s", figures_of(&node->result, event).median);
			csv_value(share < 0 ? "" : "%.2f", share);
			csv_value("%llu", node->cut);
			csv_value("%llu", node->dropped);
			csv_text(path);
			csv_end();
		}
		free(path);
	}
}

void print_folded(const struct forest *forest)
{
	for (int i = 0; i < forest->count; i++) {
		__u64 self = forest->nodes[i]->result.events[chosen_event()].self;
		char *path = folded_path(forest->nodes[i]);

		if (self)
			out("%s %llu\n", path, self);
		free(path);
	}
}

static char *describe_node(const struct node *node, int event)
{
	const struct event_result *of = &node->result.events[event];
	__u64 calls = node->result.sum.tallies->calls;

	return format_string("%.2f%%; %llu call%s, total %llu, self %llu%s%s",
			     share_of(&node->result, &node->root->result, event), calls,
			     calls == 1 ? "" : "s", of->total, of->self,
			     node->cut || node->dropped ? ", with callees that are not shown" : "",
			     of->marks || node->result.gaps ? "; marked, see the table" : "");
}

void draw_tree(const struct forest *forest, const char *path)
{
	const struct event *event = &events->events[chosen_event()];
	struct frame *frames = xalloc(forest->count, sizeof(*frames));

	for (int i = 0; i < forest->count; i++) {
		const struct node *node = forest->nodes[i];

		frames[i] = (struct frame){
			.name = short_name(node), .depth = node->depth,
			.width = node->result.events[chosen_event()].total,
			.detail = describe_node(node, chosen_event()),
		};
	}
	or_die(write_flame_graph(path, event_is_time(event) ? "Nanoseconds" : event->name, frames,
				 forest->count, false));
}
