/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of "bpfpmu stat". */
#ifndef BPFPMU_STAT_OPTIONS_H
#define BPFPMU_STAT_OPTIONS_H

#include "cli/options.h"

enum stat_split {
	SPLIT_NONE,
	SPLIT_PROCESS,
	SPLIT_THREAD,
};

struct stat_options {
	const char *cgroups;		/* every -G, joined by commas */
	enum stat_split split;
	bool per_cpu;
	const char *attr_map, *prometheus;
};

extern struct stat_options stat_options;

/* Fill in @options and @stat_options. */
void parse_stat_options(int argc, char **argv);

#endif /* BPFPMU_STAT_OPTIONS_H */
