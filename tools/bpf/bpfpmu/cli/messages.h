/* SPDX-License-Identifier: GPL-2.0 */
/* Standard error, and the exit. */
#ifndef BPFPMU_CLI_MESSAGES_H
#define BPFPMU_CLI_MESSAGES_H

#include "lib/error.h"

#define EXIT_USAGE	2

/* What an ERROR_FAILURE exits with, unless a command has another meaning for 1. */
extern int failure_status;

/* The library's handler of notices.  All of @text is escaped. */
void print_message(const char *text);

/* Print @err, and exit with the status for its kind. */
__noreturn void die(const struct error *err);

/* The same, unless @err is NULL. */
void or_die(const struct error *err);

/* For a step in loading BPF programs, which returns 0 or -errno. */
#define check_load(code)	or_die(load_error(code))

#define die_usage(...)	die(usage_error(__VA_ARGS__))

#endif /* BPFPMU_CLI_MESSAGES_H */
