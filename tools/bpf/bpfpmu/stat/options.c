// SPDX-License-Identifier: GPL-2.0
/* The command line of "bpfpmu stat".  See options.h. */
#include "stat/options.h"

static const char usage[] =
	"Usage: bpfpmu stat [OPTION...] [-- COMMAND...]\n"
	"Count events, on counters that are shared with other sessions and with\n"
	"perf stat --bpf-counters.  Without COMMAND or -p, in all tasks until Ctrl-C.\n";

struct stat_options stat_options;

static void set_split(enum stat_split split)
{
	if (stat_options.split && stat_options.split != split)
		die_usage("--per-process and --per-thread do not go together");
	stat_options.split = split;
}

static void per_process(char *unused __maybe_unused)
{
	set_split(SPLIT_PROCESS);
}

static void per_thread(char *unused __maybe_unused)
{
	set_split(SPLIT_THREAD);
}

static void add_cgroups(char *list)
{
	append_to_list(&stat_options.cgroups, list);
}

static const struct option_spec own_options[] = {
	{ 0, "per-process", NULL, "a row for each process", .parse = per_process },
	{ 0, "per-thread", NULL, "a row for each thread", .parse = per_thread },
	{ 0, "per-cpu", NULL, "a row for each CPU", .flag = &stat_options.per_cpu },
	{ 'G', "cgroup", "CGROUPS", "a row for each of these cgroups", .parse = add_cgroups },
	{ 0, "prometheus", "FILE", "keep the totals in a file too",
	  .text = &stat_options.prometheus },
	{ 0, "attr-map", "PATH", "where sessions find each other", .text = &stat_options.attr_map },
	{ }
};

void parse_stat_options(int argc, char **argv)
{
	parse_options(argc, argv, TAKES_EVENTS | TAKES_SESSION | TAKES_ORDER, own_options, usage);
	if (options.nr_words)
		die_usage("stat takes no argument, and was given '%s'\nA command goes after --.",
			  options.words[0]);

	if (stat_options.cgroups && !options.scope.nr_pids)
		options.scope.all_tasks = true;
}
