// SPDX-License-Identifier: GPL-2.0
/* bpfpmu func: what do these functions cost? */
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/options.h"
#include "cli/run.h"
#include "func/load.h"
#include "func/print.h"
#include "lib/programs.h"

static const char usage[] =
	"Usage: bpfpmu func [OPTION...] FUNC... [-- COMMAND...]\n"
	"Count the calls of each FUNC, and the events in them.  FUNC is a kernel function,\n"
	"a glob, or PATH:SYMBOL.  Without COMMAND or -p, in all tasks until Ctrl-C.\n";

static bool hist, raw;

static const struct option_spec own_options[] = {
	{ 0, "hist", NULL, "show a histogram of the calls", .flag = &hist },
	{ 0, "raw", NULL, "leave the probes' own cost in", .flag = &raw },
	{ }
};

static struct event_list events;
static struct counter *counters;
static struct targets targets;
static struct func_bpf *skel;
static struct meter meter;
static struct probes probes;

/* What must be carried from one interval to the next, for each function. */
static struct carried {
	__s64 open_calls;
	__u64 skipped;
	bool returns_can_be_missed;
} *carried;

static struct func_result result_of(const struct tables *tables, int row, bool last)
{
	const struct row *counts = &tables->rows[row];
	struct carried *carry = &carried[row];
	__u64 skipped = skipped_in_row(&probes, row);
	struct func_result result = {
		.function = &targets.functions[row],
		.calls = counts->calls,
		.lost = counts->lost + skipped - carry->skipped,
		.cells = &tables->cells[row * events.count],
		.hists = tables->hists ? &tables->hists[row * events.count] : NULL,
	};

	carry->skipped = skipped;
	carry->open_calls += counts->entered - counts->calls - counts->lost;
	if (last && carry->open_calls > 0) {
		/* There is no telling a missed return from one that is yet to come. */
		if (carry->returns_can_be_missed)
			result.lost += carry->open_calls;
		else
			result.unfinished = carry->open_calls;
	}
	return result;
}

static void explain_losses(bool any_lost)
{
	__u64 skipped = count_skipped(bpf_program__fd(skel->progs.kernel_entry));

	for (int i = 0; i < events.count; i++)
		report_cpus_left_out(&counters[i]);
	if (any_lost)
		notice("calls were lost: nested deeper than %d, made inside a probe, or their\n"
		       "return was missed.  Up to 16 kernel functions miss no returns.", MAX_DEPTH);
	if (skipped)
		notice("%llu more calls, in any task, were made inside a probe and not seen",
		       skipped);
}

static void report(double seconds, bool last)
{
	struct func_result *results = xalloc(targets.nr_functions, sizeof(*results));
	struct tables tables;
	bool counting[MAX_EVENTS];
	static bool any_lost;

	or_die(take_tables(&tables, &meter.tables, true));
	for (int i = 0; i < events.count; i++)
		counting[i] = cpus_counting(&counters[i]);
	for (int row = 0; row < targets.nr_functions; row++) {
		results[row] = result_of(&tables, row, last);
		any_lost |= results[row].lost;
	}

	print_func_results(results, targets.nr_functions, &events, counting, seconds);
	or_die(output_flush());
	if (last)
		explain_losses(any_lost);
	free_tables(&tables);
	free(results);
}

int func_main(int argc, char **argv)
{
	struct session session;

	parse_options(argc, argv, TAKES_EVENTS | TAKES_SESSION | TAKES_VMLINUX, own_options, usage);
	if (!options.nr_words)
		die_usage("func needs a function\nSee \"bpfpmu func --help\".");
	if (hist && options.format == FORMAT_CSV)
		die_usage("-x has no place for --hist\nUse --json.");

	or_die(parse_events(options.events ?: "cycles,instructions", &events));
	if (events.count > MAX_EVENTS)
		die_usage("%d events are more than the limit of %d", events.count, MAX_EVENTS);
	or_die(refuse_repeated_events(&events));
	or_die(session_open(&session, &options.scope));
	describe_events(&events);
	or_die(open_counters(&events, options.scope.cpus, &counters));
	or_die(find_targets(&targets, options.words, options.nr_words, options.vmlinux));

	skel = load_func(&targets, counters, (struct func_settings){
		.nr_events = events.count, .raw = raw, .hist = hist,
	});
	meter = meter_of(skel);
	if (!raw)
		or_die(calibrate(&meter, &targets, &events));
	or_die(attach_sites(&probes, &meter.programs, targets.sites, targets.nr_sites));

	carried = xalloc(targets.nr_functions, sizeof(*carried));
	for (const struct site *site = targets.sites; site < targets.sites + targets.nr_sites;
	     site++) {
		carried[site->row].skipped = skipped_in_row(&probes, site->row);
		carried[site->row].returns_can_be_missed |= site->method == BY_KPROBE;
	}

	return run_session(&session, &(struct run){
		.follow = &skel->data_follow->follow, .followed = skel->maps.followed,
		.what = targets.nr_functions == 1 ? targets.functions->name :
			format_string("%d functions", targets.nr_functions),
		.report = report,
	});
}
