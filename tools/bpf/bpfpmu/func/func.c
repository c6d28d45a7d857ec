// SPDX-License-Identifier: GPL-2.0
/* bpfpmu func: what do these functions cost? */
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/options.h"
#include "cli/run.h"
#include "func/load.h"
#include "func/print.h"
#include "lib/gaps.h"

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

/* Another tracer that comes and goes within this is not noticed. */
#define RIVALS_MS	100

static struct measurement func;
static struct run run;

static void start(void)
{
	start_results(&func);
}

static void look_around(void)
{
	look_for_rivals(&func.rivals, &func.targets, &func.probes, false);
}

static void report(double seconds, bool last)
{
	print_func_results(take_results(&func, tasks_were_missed(&run) ? GAP_TASK : 0, last),
			   func.targets.nr_functions, &func.events, seconds);
	or_die(output_flush());
	if (last) {
		explain_results(&func);
		probe_plan__detach(&func.targets.plan);
	}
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

/* Our own probes on a known function would be calibrated too. */
static bool can_calibrate_attached(void)
{
	for (int i = 0; i < func.targets.nr_sites; i++) {
		if (is_known_kernel_function(func.targets.sites[i].sym->name))
			return false;
	}
	return true;
}

static void attach(struct bpf_object *object)
{
	struct targets *targets = &func.targets;
	bool late = !raw && can_calibrate_attached();
	const char *text;

	if (!raw && !late)
		or_die(calibrate(&func.meter, targets, &func.calibration));
	or_die(attach_sites(&func.probes, &func.meter.programs, targets->sites, targets->nr_sites));
	if (late)
		or_die(calibrate(&func.meter, targets, &func.calibration));

	text = probe_plan__attach(&targets->plan, object);
	if (text)
		die(failure("%s", text));
}

int func_main(int argc, char **argv)
{
	struct targets *targets = &func.targets;
	struct session session;
	struct func_bpf *skel;

	parse_options(argc, argv, TAKES_EVENTS | TAKES_SESSION | TAKES_VMLINUX, own_options, usage);
	if (!options.nr_words)
		die_usage("func needs a function\nSee \"bpfpmu func --help\".");
	if (hist && options.format == FORMAT_CSV)
		die_usage("-x has no place for --hist\nUse --json.");

	or_die(parse_events(options.events ?: "cycles,instructions", &func.events));
	if (func.events.count > MAX_EVENTS)
		die_usage("%d events are more than the limit of %d", func.events.count, MAX_EVENTS);
	or_die(refuse_repeated_events(&func.events));
	or_die(session_open(&session, &options.scope));
	describe_events(&func.events);
	or_die(open_counters(&func.events, options.scope.cpus, &func.counters));
	or_die(find_targets(targets, options.words, options.nr_words, &options.scope,
			    options.vmlinux));
	for (int i = 0; i < targets->nr_functions; i++)
		name_aliases(&targets->functions[i]);

	skel = load_func(&func, (struct func_settings){ .raw = raw, .hist = hist });
	attach(skel->obj);

	run = (struct run){
		.follow = &skel->data_follow->follow, .followed = skel->maps.followed,
		.object = skel->obj,
		.what = targets->nr_functions == 1 ? targets->functions->name :
			format_string("%d functions", targets->nr_functions),
		.start = start, .report = report,
		.drain = look_around, .drain_ms = targets->nr_sites ? RIVALS_MS : 0,
	};
	return run_session(&session, &run);
}
