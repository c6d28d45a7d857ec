// SPDX-License-Identifier: GPL-2.0
/* bpfpmu stat: counts for tasks, CPUs or cgroups, from counters that sessions share. */
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/run.h"
#include "lib/counters.h"
#include "stat/counting.h"
#include "stat/coverage.h"
#include "stat/options.h"
#include "stat/order.h"
#include "stat/prometheus.h"

/* The ledgers' logs are read this often, and a CPU that has come online is noticed. */
#define DRAIN_MS	200

static struct event_list events;
static struct cgroups cgroups;
static struct stat_report results = { .events = &events, .cgroups = &cgroups };
static struct session session;

static void start(void)
{
	start_counting(session.command.pid);
}

static void report(double seconds, bool last)
{
	collect_counts();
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
	struct run run = {
		.start = start, .report = report, .drain = keep_counting, .drain_ms = DRAIN_MS,
	};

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
	open_counting(&results);

	run.what = describe_sharing();
	run.to_stderr = options.scope.command && options.format == FORMAT_TABLE;
	return run_session(&session, &run);
}
