// SPDX-License-Identifier: GPL-2.0
/* Tracepoints.  See tracepoints.h. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/near.h"
#include "lib/text.h"
#include "lib/tracepoints.h"

static int list_tracepoints(const char *events, const char *system, const char *name,
			    struct tracepoint **found)
{
	glob_t paths = {};
	int count = 0;

	*found = NULL;
	glob(format_string("%s/%s/%s/id", events, system, name), 0, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		char *rest = format_string("%s", paths.gl_pathv[i] + strlen(events) + 1);
		struct tracepoint one = { .system = strsep(&rest, "/") };

		one.name = strsep(&rest, "/");
		if (!parse_number(read_line("%s", paths.gl_pathv[i]) ?: "", &one.id))
			continue;
		*found = grow(*found, count, sizeof(one));
		(*found)[count++] = one;
	}
	globfree(&paths);
	return count;
}

struct error *find_tracepoints(const char *system, const char *name, struct tracepoint **found,
			       int *count)
{
	const char *whole = format_string("%s:%s", system, name), *tracefs = tracefs__mountpoint();
	const char *events = format_string("%s/events", tracefs ?: "/sys/kernel/tracing");
	struct near_matches near = { .word = whole };
	int others;

	if (eaccess(events, R_OK | X_OK))
		return failure("cannot look for the tracepoint %s in %s: %s\n%s", whole, events,
			       strerror(errno), errno == EACCES ? "Run this as root." :
			       "Mount tracefs: mount -t tracefs none /sys/kernel/tracing");

	*count = list_tracepoints(events, system, name, found);
	if (*count)
		return NULL;

	/* One of its two parts is likely to be right. */
	others = list_tracepoints(events, system, "*", found) ?:
		 list_tracepoints(events, "*", name, found);
	for (int i = 0; i < others; i++)
		near_consider(&near, format_string("%s:%s", (*found)[i].system, (*found)[i].name));
	return usage_error("there is no event '%s'%s\nThe tracepoints are in %s.", whole,
			   near_list(&near), events);
}

static FILE *open_in_tracefs(const char *name)
{
	char *path = format_string("%s/%s", tracefs__mountpoint() ?: "", name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

/* The two files have a line for each kprobe, in one order.  Only the first has its system. */
__u64 tracepoint_misses(const struct tracepoint *tracepoint)
{
	FILE *probes = open_in_tracefs("kprobe_events");
	FILE *profile = open_in_tracefs("kprobe_profile");
	char system[256], name[256];
	__u64 misses, sum = 0;

	while (probes && profile &&
	       fscanf(probes, " %*[^:]:%255[^/]/%255s%*[^\n]", system, name) == 2 &&
	       fscanf(profile, "%*s %*u %llu", &misses) == 1) {
		if (!strcmp(system, tracepoint->system) && !strcmp(name, tracepoint->name))
			sum += misses;
	}
	if (probes)
		fclose(probes);
	if (profile)
		fclose(profile);
	return sum;
}
