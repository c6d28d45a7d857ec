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

/* What must be carried from one interval to the next, for each row. */
static struct carried {
	__s64 open_calls;
	__u64 skipped;
	bool returns_can_be_missed;
} *carried;

/* Add to @counts what only user space knows.  Returns the calls that are unfinished. */
static __u64 settle_row(struct row *counts, int row, bool last)
{
	struct carried *carry = &carried[row];
	__u64 skipped = skipped_in_row(&probes, row, false);

	carry->open_calls += counts->entered - counts->calls - counts->lost;
	counts->lost += skipped - carry->skipped;
	carry->skipped = skipped;
	if (!last || carry->open_calls <= 0)
		return 0;
	if (!carry->returns_can_be_missed && !skipped_in_row(&probes, row, true))
		return carry->open_calls;

	/* There is no telling a missed return from one that is yet to come. */
	counts->lost += carry->open_calls;
	return 0;
}

/* What the reports so far have had. */
static struct {
	bool lost_in_kernel, lost_in_user_space, unmeasured;
} seen;

static void explain_losses(void)
{
	__u64 skipped = count_skipped(bpf_program__fd(skel->progs.kernel_entry));

	for (int i = 0; i < events.count; i++)
		report_cpus_left_out(&counters[i]);
	if (seen.lost_in_kernel)
		notice("calls were lost: nested deeper than %d, made inside a probe, or their\n"
		       "return was missed.  Up to 16 kernel functions miss no returns.", MAX_DEPTH);
	if (seen.lost_in_kernel && probes.nr_trampolines && programs_are_preempted())
		notice("this kernel also skips a probe while another task is preempted in it.\n"
		       "\"bpfpmu check\" says what the kernel lacks.");
	if (seen.lost_in_user_space)
		notice("lost calls of user functions were left by longjmp or an exception");
	if (seen.unmeasured)
		notice("unmeasured calls are counted, but their events are not: they were nested\n"
		       "deeper than %d, switched to another goroutine or fiber, or jumped to code\n"
		       "without probes.  For a jump into a library, trace the library's function too.",
		       MAX_DEPTH);
	if (skipped)
		notice("%llu more calls, in any task, were made inside a probe and not seen",
		       skipped);
}

static void report(double seconds, bool last)
{
	struct func_result *results = xalloc(targets.nr_functions, sizeof(*results));
	__u64 *unfinished = xalloc(targets.nr_rows, sizeof(*unfinished));
	int kernel_rows = targets.nr_rows - targets.plan.nr_rows;
	bool counting[MAX_EVENTS];
	struct tables tables;

	or_die(take_tables(&tables, &meter.tables, true));
	for (int i = 0; i < events.count; i++)
		counting[i] = cpus_counting(&counters[i]);
	for (int row = 0; row < targets.nr_rows; row++) {
		unfinished[row] = settle_row(&tables.rows[row], row, last);
		seen.lost_in_kernel |= row < kernel_rows && tables.rows[row].lost;
		seen.lost_in_user_space |= row >= kernel_rows && tables.rows[row].lost;
		seen.unmeasured |= tables.rows[row].unmeasured;
	}

	for (int i = 0; i < targets.nr_functions; i++) {
		const struct function *function = &targets.functions[i];

		results[i].function = function;
		results[i].sum = sum_rows(&tables, function->rows, function->nr_rows, events.count);
		for (int j = 0; j < function->nr_rows; j++)
			results[i].unfinished += unfinished[function->rows[j]];
	}

	print_func_results(results, targets.nr_functions, &events, counting, seconds);
	or_die(output_flush());
	if (last) {
		explain_losses();
		probe_plan__detach(&targets.plan);
	}

	for (int i = 0; i < targets.nr_functions; i++)
		free_tables(&results[i].sum);
	free_tables(&tables);
	free(unfinished);
	free(results);
}

static void name_aliases(const struct function *function)
{
	const char *names = NULL;

	for (int i = 0; i < function->nr_aliases && !function->from_glob; i++)
		names = names ? format_string("%s, %s", names, function->aliases[i]) :
				function->aliases[i];
	if (names)
		notice("%s is the same code as %s, so counts their calls too", function->name,
		       names);
}

static void attach(void)
{
	const char *text;

	or_die(attach_sites(&probes, &meter.programs, targets.sites, targets.nr_sites));
	text = probe_plan__attach(&targets.plan, skel->obj);
	if (text)
		die(failure("%s", text));

	carried = xalloc(targets.nr_rows, sizeof(*carried));
	for (const struct site *site = targets.sites; site < targets.sites + targets.nr_sites;
	     site++) {
		carried[site->row].skipped = skipped_in_row(&probes, site->row, false);
		carried[site->row].returns_can_be_missed |= site->method == BY_KPROBE;
	}
}

int func_main(int argc, char **argv)
{
	struct func_settings set;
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
	or_die(find_targets(&targets, options.words, options.nr_words, &options.scope,
			    options.vmlinux));
	for (int i = 0; i < targets.nr_functions; i++)
		name_aliases(&targets.functions[i]);

	set = (struct func_settings){ .nr_events = events.count, .raw = raw, .hist = hist };
	classify_events(&events, &set);
	skel = load_func(&targets, counters, set);
	meter = meter_of(skel);
	if (!raw)
		or_die(calibrate(&meter, &targets, &events));
	attach();

	return run_session(&session, &(struct run){
		.follow = &skel->data_follow->follow, .followed = skel->maps.followed,
		.object = skel->obj,
		.what = targets.nr_functions == 1 ? targets.functions->name :
			format_string("%d functions", targets.nr_functions),
		.report = report,
	});
}
