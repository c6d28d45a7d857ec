// SPDX-License-Identifier: GPL-2.0
/* Setting up a measurement of calls.  See measure.h. */
#include "cli/describe.h"
#include "func/measure.h"
#include "func/order.h"
#include "lib/interrupts.h"

/* Another tracer that comes and goes within this is not noticed. */
#define RIVALS_MS	100

struct measurement measurement;
static struct measurement * const run = &measurement;

static bool hist, raw, exclude_interrupts;

const struct option_spec measure_options[] = {
	{ 0, "hist", NULL, "show a histogram of the calls", .flag = &hist },
	{ 0, "raw", NULL, "leave the probes' own cost in", .flag = &raw },
	{ 0, "exclude-interrupts", NULL, "leave out the interrupts that hit a call",
	  .flag = &exclude_interrupts },
	{ }
};

void parse_measure_options(int argc, char **argv, const struct option_spec *own, const char *usage)
{
	parse_options(argc, argv, TAKES_EVENTS | TAKES_SESSION | TAKES_VMLINUX | TAKES_ORDER, own,
		      usage);
	if (!options.nr_words)
		die_usage("%s needs a function\nSee \"bpfpmu %s --help\".", argv[0], argv[0]);
	if (hist && options.format == FORMAT_CSV)
		die_usage("-x has no place for --hist\nUse --json.");

	run->chosen.hist = hist;
	run->chosen.raw = raw;
}

static const char *default_events(void)
{
	int nr_pmus;

	core_pmus(&nr_pmus);
	if (nr_pmus)
		return "cycles,instructions";

	notice("the kernel found no PMU, so this counts time (cpu-clock), and no instructions");
	return "cpu-clock";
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

void open_measurement(void)
{
	struct event_list *events = &run->events;
	unsigned int flags = run->chosen.tree ? TARGETS_CALLEES : 0;

	or_die(parse_events(options.events ?: default_events(), events));
	if (events->count > MAX_EVENTS)
		die_usage("%d events are more than the limit of %d", events->count, MAX_EVENTS);
	or_die(refuse_repeated_events(events));
	choose_order(options.sort, events);

	/* What counts only user space has no interrupts in it, and needs no probes for that. */
	run->without_interrupts = exclude_interrupts || run->chosen.tree;
	for (int i = 0; i < events->count && run->without_interrupts; i++)
		run->chosen.no_interrupts |= counts_ring(&events->events[i], false) ||
					     event_is_time(&events->events[i]);

	or_die(session_open(&run->tasks, &options.scope));
	describe_events(events);
	or_die(open_counters(events, options.scope.cpus, &run->counters));
	or_die(find_targets(&run->targets, options.words, options.nr_words,
			    flags | (run->without_interrupts ? TARGETS_NO_INTERRUPTS : 0),
			    &options.scope, options.vmlinux));
	for (int i = 0; i < run->targets.nr_functions; i++)
		name_aliases(&run->targets.functions[i]);

	/* Their functions would be callees. */
	run->chosen.no_interrupts |= run->chosen.tree && run->targets.nr_sites;
}

/* Our own probes on a known function would be calibrated too. */
static bool can_calibrate_attached(void)
{
	for (int i = 0; i < run->targets.nr_sites; i++) {
		if (is_known_kernel_function(run->targets.sites[i].sym->name))
			return false;
	}
	return true;
}

static void attach(void)
{
	struct targets *targets = &run->targets;
	struct meter *meter = &run->meter;
	bool late = !raw && can_calibrate_attached();
	const char *text;

	if (run->chosen.no_interrupts)
		or_die(attach_interrupt_programs(meter->object));
	if (!raw)
		or_die(classify_sites(meter, targets, &run->calibration));

	if (!raw && !late)
		or_die(calibrate(meter, targets, &run->calibration));
	or_die(attach_sites(&run->probes, &meter->programs, targets->sites, targets->nr_sites));
	if (late)
		or_die(calibrate(meter, targets, &run->calibration));
	if (!raw && run->chosen.no_interrupts)
		or_die(calibrate_interrupts(meter));

	text = probe_plan__attach(&targets->plan, meter->object);
	if (text)
		die(failure("%s", text));
	meter->tables.sums->interrupts = 0;
}

static void look_around(void)
{
	look_for_rivals(&run->rivals, &run->targets, &run->probes, false);
}

int run_measurement(void)
{
	attach();
	run->session.drain = look_around;
	run->session.drain_ms = run->targets.nr_sites ? RIVALS_MS : 0;
	return run_session(&run->tasks, &run->session);
}
