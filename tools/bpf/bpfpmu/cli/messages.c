// SPDX-License-Identifier: GPL-2.0
/* Standard error, and the exit.  See messages.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/messages.h"
#include "lib/text.h"

int failure_status = EXIT_FAILURE;

void print_message(const char *text)
{
	char *copy = format_string("%s", text), *rest = copy;
	const char *prefix = "bpfpmu: ";

	while (rest) {
		char *line = for_terminal(strsep(&rest, "\n"));

		fprintf(stderr, "%s%s\n", prefix, line);
		free(line);
		prefix = "  ";
	}
	free(copy);
}

void die(const struct error *err)
{
	const int statuses[] = {
		[ERROR_FAILURE] = failure_status,
		[ERROR_USAGE] = EXIT_USAGE,
		/* As a shell has them. */
		[ERROR_CANNOT_RUN] = 126,
		[ERROR_NOT_FOUND] = 127,
	};

	print_message(err->text);
	exit(statuses[err->kind]);
}

void or_die(const struct error *err)
{
	if (err)
		die(err);
}
