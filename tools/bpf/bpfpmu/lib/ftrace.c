// SPDX-License-Identifier: GPL-2.0
/* The functions that ftrace can probe.  See ftrace.h. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "lib/ftrace.h"

#define TRACEFS		"/sys/kernel/tracing"

/* Where each of them starts, in order. */
static __u64 *starts;
static int nr_starts;

static void add_start(__u64 start)
{
	starts = grow(starts, nr_starts, sizeof(start));
	starts[nr_starts++] = start;
}

const char *ftrace_list_path(void)
{
	return format_string("%s/available_filter_functions", tracefs__mountpoint() ?: TRACEFS);
}

struct error *check_ftrace_list(void)
{
	const char *path = ftrace_list_path();
	FILE *file = fopen(path, "re");
	int error = errno;

	if (file) {
		fclose(file);
		return NULL;
	}
	if (!tracefs__mountpoint())
		return failure("tracefs is not mounted\nmount -t tracefs none " TRACEFS);

	return failure("cannot read %s: %s\n%s", path, strerror(error),
		       error == ENOENT ? "Use a kernel with CONFIG_DYNAMIC_FTRACE." :
		       "Run this as root, or mount tracefs with a gid= of this user's.");
}

/* A line is "address name".  A weak function that was overridden has a line but no symbol. */
static void read_addresses(FILE *file)
{
	char line[1024], *name;

	while (fgets(line, sizeof(line), file)) {
		const struct ksym *sym = ksym_at(strtoull(line, &name, 16));

		if (sym && !strstr(name, "__ftrace_invalid_address__"))
			add_start(sym->start);
	}
}

/* Nothing tells which of several namesakes a line means, so there must be one for each. */
static void read_names(FILE *file)
{
	int count, namesakes;
	const struct ksym *all = ksyms(&count), *first;
	int *lines = xalloc(count, sizeof(*lines));
	char line[1024];

	while (fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n ")] = '\0';
		first = ksym_named(line, NULL);
		if (first)
			lines[first - all]++;
	}
	for (int i = 0; i < count; i++) {
		first = ksym_named(all[i].name, &namesakes);
		if (lines[first - all] >= namesakes)
			add_start(all[i].start);
	}
	free(lines);
}

struct error *ftrace_load(void)
{
	struct error *err = starts ? NULL : check_ftrace_list();
	bool by_address;
	FILE *file;

	if (starts || err)
		return err;

	/* Linux has this one from 6.5 on. */
	file = fopen(format_string("%s_addrs", ftrace_list_path()), "re");
	by_address = file;
	file = file ?: fopen(ftrace_list_path(), "re");
	if (!file)
		return failure("cannot read %s: %s", ftrace_list_path(), strerror(errno));

	if (by_address)
		read_addresses(file);
	else
		read_names(file);
	fclose(file);
	qsort(starts, nr_starts, sizeof(*starts), compare_u64);
	return NULL;
}

bool is_traceable(const struct ksym *sym)
{
	return bsearch(&sym->start, starts, nr_starts, sizeof(*starts), compare_u64);
}
