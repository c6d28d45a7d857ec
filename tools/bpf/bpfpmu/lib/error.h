/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the library speaks to a command.  It never prints and never exits: a function
 * that can fail returns an error, or NULL for success, and what is only worth knowing
 * goes to the command's handler of notices.
 *
 * In the text of either, the first line is the cause and any others are the remedy.
 */
#ifndef BPFPMU_LIB_ERROR_H
#define BPFPMU_LIB_ERROR_H

#include <sys/cdefs.h>

#include "lib/memory.h"

#define __checked	__attribute_warn_unused_result__

enum error_kind {
	ERROR_FAILURE,
	ERROR_USAGE,		/* the request is wrong, whatever the machine */
	ERROR_CANNOT_RUN,	/* these two are about the user's command */
	ERROR_NOT_FOUND,
};

struct error {
	enum error_kind kind;
	char *text;		/* can hold any bytes */
};

__checked struct error *new_error(enum error_kind kind, const char *format, ...) __printf(2, 3);

#define failure(...)		new_error(ERROR_FAILURE, __VA_ARGS__)
#define usage_error(...)	new_error(ERROR_USAGE, __VA_ARGS__)

/* For a step in loading BPF programs, which has returned @code: 0 or -errno. */
__checked struct error *load_error(int code);

/* Notices are dropped until there is a handler. */
void set_notice_handler(void (*handler)(const char *text));
void notice(const char *format, ...) __printf(1, 2);

/* The same for what is too long to show unasked.  Returns false if it was dropped. */
void set_detail_handler(void (*handler)(const char *text));
bool detail(const char *text);

#endif /* BPFPMU_LIB_ERROR_H */
