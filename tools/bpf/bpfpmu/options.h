/* SPDX-License-Identifier: GPL-2.0 */
/* The command line, after perf stat's. */
#ifndef BPFPMU_OPTIONS_H
#define BPFPMU_OPTIONS_H

#include <sys/types.h>
#include <perf/cpumap.h>

#include "output.h"
#include "stat.h"

/* Which options a command takes, beyond -o, --json, -v and -h. */
enum option_set {
	TAKES_EVENTS	= 1,	/* -e */
	TAKES_SESSION	= 2,	/* -p, -C, -a, -I, -x, --timeout and a command */
	TAKES_VMLINUX	= 4,
	TAKES_FUNC	= 8,
	TAKES_WHY	= 16,
	TAKES_STAT	= 32,
};

struct options {
	char **words;			/* the arguments before "--" */
	int nr_words;
	char **command;			/* those after it, or NULL */

	char *events;			/* every -e, joined by commas */
	pid_t *pids;
	int nr_pids;
	struct perf_cpu_map *cpus;	/* NULL without -C */
	bool all_tasks;			/* -a; or without -p: -C, -G or no command */
	int interval_ms, timeout_ms;

	enum format format;
	const char *separator, *output;
	bool verbose;

	const char *vmlinux;
	bool raw, hist;
	const char *errno_name, *branches;

	char *cgroups;			/* every -G, joined by commas */
	enum stat_split split;
	bool per_cpu;
	const char *attr_map, *prometheus;
};

extern struct options options;

/* Fill in @options.  @usage is the start of the help. */
void parse_options(int argc, char **argv, unsigned int takes, const char *usage);

/* Does -C allow @cpu? */
bool cpu_is_wanted(int cpu);

#endif /* BPFPMU_OPTIONS_H */
