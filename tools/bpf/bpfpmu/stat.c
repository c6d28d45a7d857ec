// SPDX-License-Identifier: GPL-2.0
/* bpfpmu stat: counts for tasks, CPUs or cgroups, from counters that sessions share. */
#include "commands.h"
#include "counters.h"
#include "options.h"
#include "stat_follower.h"
#include "stat_prometheus.h"

/* The kernel's table of tasks is emptied this often, so that it seldom fills. */
#define DRAIN_MS	500

static const char usage[] =
	"Usage: bpfpmu stat [OPTION...] [-- COMMAND...]\n"
	"Count events, on counters that are shared with other sessions and with\n"
	"perf stat --bpf-counters.  Without COMMAND or -p, in all tasks until Ctrl-C.\n";

static struct event_list events;
static struct cgroups cgroups;
static struct stat_report results = { .events = &events, .cgroups = &cgroups };
static struct session session;

static void drain(void)
{
	drain_followers(&results.rows);
}

static void report(double seconds, bool last)
{
	flush_followers();
	if (last)
		session.follow->started = false;
	drain();

	sort_rows(&results.rows);
	print_stat(&results, seconds);
	output_flush();
	if (options.prometheus)
		write_prometheus(options.prometheus, &results);
	report_gaps();
	clear_rows(&results.rows);
}

static const char *describe_sharing(void)
{
	int private = count_private_events(), shared = events.count - private;
	const char *plural = events.count == 1 ? "" : "s";

	if (private && shared)
		return format_string("%d shared and %d private events", shared, private);
	return format_string("%d %s event%s", events.count, shared ? "shared" : "private", plural);
}

int stat_main(int argc, char **argv)
{
	parse_options(argc, argv, TAKES_EVENTS | TAKES_SESSION | TAKES_STAT, usage);
	if (options.nr_words)
		die_usage("stat takes no argument, and was given '%s'\nA command goes after --.",
			  options.words[0]);

	events = parse_events(options.events ?: "cycles,instructions");
	refuse_repeated_events(&events);
	results.rows.nr_events = events.count;
	cgroups = find_cgroups(options.cgroups);
	if (options.prometheus)
		check_prometheus(options.prometheus);

	session_prepare();
	check_events_work(&events);
	attach_followers(&events, &cgroups, &session);

	session.what = describe_sharing();
	session.start = flush_followers;
	session.report = report;
	if (options.split) {
		session.drain = drain;
		session.drain_ms = DRAIN_MS;
	}
	return session_run(&session);
}
