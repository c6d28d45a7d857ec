// SPDX-License-Identifier: GPL-2.0
/* From the programs' branches and tallies to a tree.  See nodes.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <bpf/bpf.h>

#include "bpf/scheduler.h"
#include "func/order.h"
#include "tree/nodes.h"

/* Of each row, the first that means it; and of each root. */
static const struct function **function_of_row, **roots;
static int nr_roots;

/* By number.  One whose number was wasted has no function. */
static struct node *nodes;
static int nr_nodes;
static __s64 *open_calls;

static struct forest forest;

static enum role role_of(const char *name)
{
	if (!strcmp(name, SWITCH_BEGINS))
		return ROLE_SWITCH_BEGINS;
	if (!strcmp(name, SWITCH_ENDS))
		return ROLE_SWITCH_ENDS;
	return strstr(name, "schedule") || strstr(name, "yield") ? ROLE_YIELDS : ROLE_NONE;
}

void plant_roots(const struct measurement *run, const struct shape *shape)
{
	const struct targets *targets = &run->targets;
	__u32 count = targets->nr_rows + EXTRA_ROWS, *keys = xalloc(count, sizeof(*keys));
	struct tree_row *rows = xalloc(count, sizeof(*rows));

	function_of_row = xalloc(count, sizeof(*function_of_row));
	roots = xalloc(targets->nr_functions, sizeof(*roots));
	open_calls = xalloc(run->chosen.nr_tallies, sizeof(*open_calls));

	/* The roots come first, so an alias of one goes by the root's name. */
	for (int i = 0; i < targets->nr_functions; i++) {
		const struct function *function = &targets->functions[i];
		bool is_new = false;

		for (const int *row = function->rows; row < function->rows + function->nr_rows;
		     row++) {
			if (function_of_row[*row])
				continue;
			function_of_row[*row] = function;
			rows[*row].root = function->as_callee ? 0 : nr_roots + 1;
			rows[*row].role = role_of(function->name);
			is_new = true;
		}
		if (is_new && !function->as_callee)
			roots[nr_roots++] = function;
	}
	if ((__u32)nr_roots > run->chosen.nr_tallies - EXTRA_ROWS)
		die_usage("%d roots are more than the limit of %u nodes\n%s", nr_roots,
			  run->chosen.nr_tallies - EXTRA_ROWS,
			  "Narrow the globs, or raise --max-nodes.");

	for (int i = 0; i < EXTRA_ROWS; i++)
		rows[targets->nr_rows + i].root = run->chosen.nr_tallies - EXTRA_ROWS + i + 1;
	for (__u32 i = 0; i < count; i++)
		keys[i] = i;
	check_load(bpf_map_update_batch(bpf_map__fd(shape->rows), keys, rows, &count, NULL));
	shape->tree->nr_nodes = nr_roots;
	free(keys);
	free(rows);
}

static void read_branches(const struct shape *shape)
{
	size_t count = bpf_map__max_entries(shape->branches), size = count * sizeof(__u64);
	__u64 *all = mmap(NULL, size, PROT_READ, MAP_SHARED, bpf_map__fd(shape->branches), 0);

	if (all == MAP_FAILED)
		die(failure("cannot read the results: %s", strerror(errno)));

	for (int i = 0; i < nr_roots; i++)
		nodes[i].result.function = roots[i];
	for (size_t i = 0; i < count; i++) {
		__u64 branch = all[i];

		if (!branch || (int)BRANCH_NODE(branch) >= nr_nodes)
			continue;
		nodes[BRANCH_NODE(branch)].result.function = function_of_row[BRANCH_ROW(branch)];
		nodes[BRANCH_NODE(branch)].parent = &nodes[BRANCH_PARENT(branch)];
	}
	munmap(all, size);
}

static void add_child(struct node *node)
{
	struct node *parent = node->parent;

	parent->children = grow(parent->children, parent->nr_children, sizeof(node));
	parent->children[parent->nr_children++] = node;
}

/* Its children are done, as a node is younger than its parent. */
static void fill_node(const struct measurement *run, const struct shape *shape,
		      const struct tables *tables, int number, bool last)
{
	struct node *node = &nodes[number];
	struct func_result *result = &node->result;
	const struct tally *tally = &tables->tallies[number];

	open_calls[number] += tally->entered - tally->calls - tally->lost;
	result->unfinished = last && open_calls[number] > 0 ? open_calls[number] : 0;
	if (node->parent && !(tally->calls || tally->lost || tally->omitted || result->unfinished ||
			      node->nr_children))
		return;

	result->sum = sum_tallies(tables, &number, 1);
	if (run->calibration.slack)
		node->slack += tally->calls * run->calibration.slack[*result->function->rows];
	judge_result(run, result, node->slack);
	for (int i = 0; i < run->events.count; i++) {
		result->events[i].total = result->events[i].self;
		for (int j = 0; j < node->nr_children; j++)
			result->events[i].total += node->children[j]->result.events[i].total;
	}

	if ((__u32)node->depth == shape->tree->max_depth && node->depth < MAX_DEPTH)
		node->cut = tally->omitted;
	else
		node->dropped = tally->omitted;

	if (node->parent) {
		node->parent->slack += node->slack;
		add_child(node);
	}
}

static int in_order(const void *left, const void *right)
{
	struct node * const *a = left, * const *b = right;

	return compare_results(&(*a)->result, &(*b)->result);
}

static __u64 calls_from(const struct node *node)
{
	__u64 calls = node->result.sum.tallies->calls + node->cut + node->dropped;

	for (int i = 0; i < node->nr_children; i++)
		calls += calls_from(node->children[i]);
	return calls;
}

static bool is_too_small(const struct node *node, double min_percent)
{
	int event = chosen_event();

	return node->result.events[event].total * 100.0 <
	       node->root->result.events[event].total * min_percent;
}

/* Put @node into the forest, and then those of its children that are to be shown. */
static void show(const struct measurement *run, struct node *node, double min_percent)
{
	int kept = 0;

	forest.nodes = grow(forest.nodes, forest.count, sizeof(node));
	forest.nodes[forest.count++] = node;
	if (node->nr_children)
		qsort(node->children, node->nr_children, sizeof(node), in_order);

	for (int i = 0; i < node->nr_children; i++) {
		struct node *child = node->children[i];

		if ((!options.top || kept < options.top) && !is_too_small(child, min_percent)) {
			node->children[kept++] = child;
			show(run, child, min_percent);
			continue;
		}
		node->cut += calls_from(child);
		for (int j = 0; j < run->events.count; j++)
			node->result.events[j].self += child->result.events[j].total;
	}
	node->nr_children = kept;
	forest.cut += node->cut;
	forest.dropped += node->dropped;
}

static void free_forest(void)
{
	for (int i = 0; i < nr_nodes; i++) {
		free_tables(&nodes[i].result.sum);
		free(nodes[i].children);
	}
	free(nodes);
	free(forest.nodes);
}

const struct forest *take_forest(struct measurement *run, const struct shape *shape,
				 unsigned int gaps, bool last)
{
	struct tables tables = take_report(run, &shape->tree->nr_nodes);
	struct node **sorted = xalloc(nr_roots, sizeof(*sorted));

	free_forest();
	forest = (struct forest){
		.interrupts = __atomic_exchange_n(&run->meter.tables.sums->interrupts, 0,
						  __ATOMIC_RELAXED),
	};
	if (last)
		detach_sites(&run->probes);
	look_for_rivals(&run->rivals, &run->targets, &run->probes, true);

	nr_nodes = tables.count;
	nodes = xalloc(nr_nodes, sizeof(*nodes));
	read_branches(shape);
	for (struct node *node = nodes; node < nodes + nr_nodes; node++) {
		node->root = node->parent ? node->parent->root : node;
		node->depth = node->parent ? node->parent->depth + 1 : 0;
		node->result.gaps = gaps;
	}
	for (int i = nr_nodes - 1; i >= 0; i--) {
		if (nodes[i].result.function)
			fill_node(run, shape, &tables, i, last);
	}

	for (int i = 0; i < nr_roots; i++)
		sorted[i] = &nodes[i];
	qsort(sorted, nr_roots, sizeof(*sorted), in_order);
	for (int i = 0; i < nr_roots; i++)
		show(run, sorted[i], shape->min_percent);

	free(sorted);
	free_tables(&tables);
	return &forest;
}
