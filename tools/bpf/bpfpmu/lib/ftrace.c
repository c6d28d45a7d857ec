// SPDX-License-Identifier: GPL-2.0
/* The functions that ftrace can probe.  See ftrace.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "lib/ftrace.h"

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

const char *ftrace_list_path(void)
{
	return format_string("%s/available_filter_functions", tracefs__mountpoint() ?: "tracefs");
}

int count_traceable(const char *name)
{
	static char **names;
	static int nr_names;
	char line[1024], **first, **last;
	FILE *file;

	if (!names) {
		file = fopen(ftrace_list_path(), "re");
		while (file && fgets(line, sizeof(line), file)) {
			names = grow(names, nr_names, sizeof(*names));
			names[nr_names++] = strndup(line, strcspn(line, "\n "));
		}
		if (file)
			fclose(file);
		if (!names)
			return -1;
		qsort(names, nr_names, sizeof(*names), by_text);
	}

	first = bsearch(&name, names, nr_names, sizeof(*names), by_text);
	if (!first)
		return 0;

	for (last = first; last + 1 < names + nr_names && !strcmp(last[1], name);)
		last++;
	while (first > names && !strcmp(first[-1], name))
		first--;
	return last - first + 1;
}
