// SPDX-License-Identifier: GPL-2.0
/* bpfpmu func: what do these functions cost? */
#include <errno.h>

#include "cli/commands.h"
#include "func/load.h"
#include "func/print.h"
#include "func/rows.h"
#include "lib/gaps.h"

#include "func/func.skel.h"

static const char usage[] =
	"Usage: bpfpmu func [OPTION...] FUNC... [-- COMMAND...]\n"
	"Count the calls of each FUNC, and the events in them.  FUNC is a kernel function,\n"
	"a glob, or PATH:SYMBOL.  Without COMMAND or -p, in all tasks until Ctrl-C.\n";

static struct measurement * const run = &measurement;

static void start(void)
{
	start_results(run);
}

static void report(double seconds, bool last)
{
	print_func_results(take_results(run, tasks_were_missed(&run->session) ? GAP_TASK : 0, last),
			   run->targets.nr_functions, seconds);
	or_die(output_flush());
	if (last) {
		explain_results(run);
		probe_plan__detach(&run->targets.plan);
	}
}

int func_main(int argc, char **argv)
{
	const struct targets *targets = &run->targets;
	struct func_bpf *skel;

	parse_measure_options(argc, argv, measure_options, usage);
	open_measurement();

	skel = func_bpf__open();
	check_load(skel ? 0 : -errno);
	run->chosen.nr_tallies = targets->nr_rows + EXTRA_ROWS;
	load_programs(run, skel->skeleton, run->chosen);

	run->session.what = targets->nr_functions == 1 ? targets->functions->name :
			    format_string("%d functions", targets->nr_functions);
	run->session.start = start;
	run->session.report = report;
	return run_measurement();
}
