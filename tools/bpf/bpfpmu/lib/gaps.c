// SPDX-License-Identifier: GPL-2.0
/* What a figure may lack.  See gaps.h. */
#include <stdio.h>

#include "lib/gaps.h"
#include "lib/output.h"

/* In the order of enum gap. */
static const struct {
	const char *key, *text;
} names[] = {
	{ "other_pmu", "its PMU lacks some CPUs" },
	{ "cpu_left_out", "a CPU was left out" },
	{ "task_not_followed", "a task was not followed" },
	{ "probe_skipped", "a probe was skipped" },
	{ "no_path", "some have no path" },
	{ "cgroup_move", "a task moved between cgroups" },
};

const char *gap_key(enum gap gap)
{
	return names[__builtin_ctz(gap)].key;
}

void out_gaps(unsigned int gaps)
{
	const char *before = "  (incomplete: ";

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (gaps & 1U << i) {
			out("%s%s", before, names[i].text);
			before = "; ";
		}
	}
	if (gaps)
		out(")");
}

void csv_gaps(unsigned int gaps)
{
	char text[128] = "", *end = text;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (gaps & 1U << i)
			end += sprintf(end, "%s%s", end > text ? " " : "", names[i].key);
	}
	csv_text(text);
}

void json_gaps(unsigned int gaps)
{
	json_open("incomplete", '[');
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (gaps & 1U << i)
			json_text(NULL, names[i].key);
	}
	json_close(']');
}
