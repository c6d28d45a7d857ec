// SPDX-License-Identifier: GPL-2.0
/* bpfpmu stat: counts for tasks, CPUs or cgroups, from counters that sessions share. */
#include "cli/commands.h"
#include "cli/describe.h"
#include "lib/counters.h"
#include "stat/coverage.h"
#include "stat/follower.h"
#include "stat/options.h"
#include "stat/order.h"
#include "stat/prometheus.h"

/* The kernel's table of tasks is emptied this often, so that it seldom fills. */
#define DRAIN_MS	500

static struct event_list events;
static struct cgroups cgroups;
static struct stat_report results = { .events = &events, .cgroups = &cgroups };
static struct run run;

static void drain(void)
{
	drain_followers(&results.rows);
}

static void report(double seconds, bool last)
{
	flush_followers();
	if (last)
		run.follow->started = false;
	drain();

	finish_rows(&results.rows);
	sort_rows(&results);
	print_stat(&results, seconds);
	or_die(output_flush());
	if (stat_options.prometheus)
		write_prometheus(stat_options.prometheus, &results);
	report_gaps(last);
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
	struct session session;

	parse_stat_options(argc, argv);
	or_die(parse_events(options.events ?: "cycles,instructions", &events));
	or_die(refuse_repeated_events(&events));
	choose_row_order(&events);
	results.rows.nr_events = events.count;
	cgroups = find_cgroups(stat_options.cgroups);
	if (stat_options.prometheus)
		check_prometheus(stat_options.prometheus);

	or_die(session_open(&session, &options.scope));
	describe_events(&events);
	or_die(check_events_work(&events, options.scope.cpus));
	attach_followers(&events, &cgroups, &run);

	run.what = describe_sharing();
	run.start = flush_followers;
	run.report = report;
	run.to_stderr = options.scope.command && options.format == FORMAT_TABLE;
	if (stat_options.split) {
		run.drain = drain;
		run.drain_ms = DRAIN_MS;
	}
	return run_session(&session, &run);
}
