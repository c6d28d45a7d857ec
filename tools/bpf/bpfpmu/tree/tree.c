// SPDX-License-Identifier: GPL-2.0
/* bpfpmu tree: where inside this function does the cost go? */
#include <errno.h>

#include "cli/commands.h"
#include "func/load.h"
#include "lib/gaps.h"
#include "tree/print.h"

#include "tree/tree.skel.h"

#define USUAL_NODES	16384

static const char usage[] =
	"Usage: bpfpmu tree [OPTION...] FUNC... [-- COMMAND...]\n"
	"Show the tree of all that FUNC calls, with the events in each node.  FUNC is a\n"
	"kernel function, a glob, or PATH:SYMBOL.  Without COMMAND or -p, in all tasks\n"
	"until Ctrl-C.\n";

static struct measurement * const run = &measurement;
static int depth = MAX_DEPTH, max_nodes = USUAL_NODES;
static const char *flame_graph;
static struct shape shape;
static bool folded;

static void set_depth(char *text)
{
	depth = parse_count("--depth", text, 0, MAX_DEPTH);
}

static void set_min_percent(char *text)
{
	shape.min_percent = parse_percent("--min-percent", text);
	if (shape.min_percent > 100)
		die_usage("--min-percent takes a share of the root, up to 100, not '%s'", text);
}

static void set_max_nodes(char *text)
{
	max_nodes = parse_count("--max-nodes", text, 1, MAX_NODES);
}

static const struct option_spec own_options[] = {
	{ 0, "depth", "N", "only N levels below FUNC", .parse = set_depth },
	{ 0, "min-percent", "P", "only the nodes with this share of FUNC",
	  .parse = set_min_percent },
	{ 0, "max-nodes", "N", "make room for this many nodes (16384)", .parse = set_max_nodes },
	{ 0, "folded", NULL, "print stacks, as flame graph tools read them", .flag = &folded },
	{ 0, "flamegraph", "FILE", "draw a flame graph too, in SVG", .text = &flame_graph },
	{ .more = measure_options }
};

static void report(double seconds, bool last)
{
	static __u64 cut, dropped;
	/* The kernel skips the probes of any interrupt that hits one, and those of no task. */
	unsigned int gaps = (tasks_were_missed(&run->session) ? GAP_TASK : 0) |
			    (shape.tree->root_in_interrupt ? GAP_PROBE : 0);
	const struct forest *forest = take_forest(run, &shape, gaps, last);

	if (folded)
		print_folded(forest);
	else if (options.format == FORMAT_JSON)
		print_tree_json(forest, seconds);
	else if (options.format == FORMAT_CSV)
		print_tree_csv(forest, seconds);
	else
		print_tree_table(forest, seconds);
	or_die(output_flush());

	cut += forest->cut;
	dropped += forest->dropped;
	if (!last)
		return;

	explain_judgements(run);
	if (folded || options.format != FORMAT_TABLE)
		notice("what is inlined or cannot be probed is in its caller's self%s",
		       cut ? format_string(",\nas are %llu calls that were cut", cut) : "");
	if (gaps && folded)
		notice("there may have been more calls; the other formats say why");
	if (dropped)
		notice("%llu calls were dropped, past %d nodes or %d levels, and are in their %s",
		       dropped, max_nodes, MAX_DEPTH,
		       "callers' self\nRaise --max-nodes, or give a --depth.");
	probe_plan__detach(&run->targets.plan);
	if (flame_graph)
		draw_tree(forest, flame_graph);
}

static void check_outputs(void)
{
	if (folded && (options.format || run->chosen.hist))
		die_usage("--folded does not go with --json, -x or --hist");
	if (flame_graph && options.scope.interval_ms)
		die_usage("--flamegraph draws one report, and so does not go with -I");
	if (flame_graph)
		or_die(output_check_second(flame_graph, options.output));
}

static void load(void)
{
	struct tree_bpf *skel = tree_bpf__open();

	check_load(skel ? 0 : -errno);
	shape.tree = &skel->data_tree->tree;
	shape.tree->max_depth = depth;
	shape.tree->branch_bits = 32 - __builtin_clz(4 * max_nodes - 1);
	shape.rows = skel->maps.rows;
	shape.branches = skel->maps.branches;
	bpf_map__set_max_entries(shape.rows, run->targets.nr_rows + EXTRA_ROWS);
	bpf_map__set_max_entries(shape.branches, 1U << shape.tree->branch_bits);

	run->chosen.nr_tallies = max_nodes + EXTRA_ROWS;
	load_programs(run, skel->skeleton, run->chosen);
	plant_roots(run, &shape);
}

static const char *describe_targets(void)
{
	const struct targets *targets = &run->targets;
	int roots = shape.tree->nr_nodes;
	const char *what = roots == 1 ? targets->functions->name : format_string("%d roots", roots);

	return format_string("%s, and %d functions that %s may call", what,
			     targets->nr_functions - roots, roots == 1 ? "it" : "they");
}

int tree_main(int argc, char **argv)
{
	run->chosen.tree = true;
	parse_measure_options(argc, argv, own_options, usage);
	check_outputs();
	open_measurement();
	load();

	/* Once the whole kernel is probed, only BPF's links can be looked at. */
	look_for_rivals(&run->rivals, &run->targets, &run->probes, true);
	run->session.what = describe_targets();
	run->session.report = report;
	return run_measurement();
}
