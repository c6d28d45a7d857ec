// SPDX-License-Identifier: GPL-2.0
/* bpfpmu's own commands, run as a user runs them, on "bpfpmu selftest --spin". */
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <jansson.h>

#include "selftest/checks.h"
#include "selftest/code.h"
#include "selftest/report.h"

#define EVENT		"instructions:u"
#define FUNC_ROUNDS	1000
#define STAT_ROUNDS	500000

/* This file, even if it has been replaced or has no path. */
static char *own_file(void)
{
	return format_string("/proc/%d/exe", getpid());
}

/* Returns the wait status, or -1. */
static int run_into(char * const *argv, int output, int messages)
{
	posix_spawn_file_actions_t actions;
	int status = -1;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	errno = posix_spawn(&pid, argv[0], &actions, NULL, argv, environ);
	if (errno)
		dprintf(messages, "%s\n", strerror(errno));
	else
		waitpid(pid, &status, 0);
	posix_spawn_file_actions_destroy(&actions);
	return status;
}

/* The first row that "bpfpmu @command @argument" prints for loops of so many @rounds. */
static struct error *first_row(char *command, char *argument, int rounds, json_t **row)
{
	int output = memfd_create("output", MFD_CLOEXEC);
	int messages = memfd_create("messages", MFD_CLOEXEC);
	char * const argv[] = {
		own_file(), command, argument, "-e", EVENT, "--json", "--",
		own_file(), "selftest", "--spin", format_string("%d", rounds), NULL,
	};
	int status = run_into(argv, output, messages);
	char said[1024] = {};
	ssize_t size = pread(messages, said, sizeof(said) - 1, 0);

	lseek(output, 0, SEEK_SET);
	*row = status ? NULL : json_loadfd(output, JSON_DISABLE_EOF_CHECK, NULL);
	close(messages);
	close(output);
	return *row ? NULL : failure("%.*s", size > 0 ? (int)size - 1 : 0, said);
}

/* -1 for what was not counted. */
static __s64 figure(const json_t *row, const char *key)
{
	const json_t *event = json_object_get(json_object_get(row, "events"), EVENT);
	const json_t *value = json_object_get(event, key);

	return json_is_number(value) ? json_number_value(value) : -1;
}

/* What is subtracted for the probes is itself measured, on a CPU that counts a little extra. */
static void check_func(void)
{
	const char *name = "calls of a function, by bpfpmu func";
	const __s64 wanted = LOOP_INSTRUCTIONS(FUNC_ROUNDS), slack = wanted / 100;
	char *function = format_string("%s:" LOOP_NAME, own_file());
	json_t *row;

	if (report_failure(name, first_row("func", function, FUNC_ROUNDS, &row)))
		return;

	report_range(name, json_integer_value(json_object_get(row, "calls")), SPIN_CALLS,
		     SPIN_CALLS);
	report_range("instructions of that function, by bpfpmu func", figure(row, "median"),
		     wanted - slack, wanted + slack);
}

/* A run with next to no loop has what the program's start and end count. */
static void check_stat(void)
{
	const char *name = "instructions of a command's loops, by bpfpmu stat";
	const __s64 wanted = SPIN_CALLS * (LOOP_INSTRUCTIONS(STAT_ROUNDS) - LOOP_INSTRUCTIONS(1));
	json_t *with = NULL, *without = NULL;

	if (!report_failure(name, first_row("stat", "--per-process", STAT_ROUNDS, &with) ?:
				  first_row("stat", "--per-process", 1, &without)))
		report_range(name, figure(with, "total") - figure(without, "total"),
			     wanted - wanted / 1000, wanted + wanted / 1000);
}

void check_commands(void)
{
	check_func();
	check_stat();
}
