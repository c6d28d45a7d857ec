// SPDX-License-Identifier: GPL-2.0
/* Errors and notices.  See error.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/error.h"

static void (*notice_handler)(const char *text);
static void (*detail_handler)(const char *text);

struct error *new_error(enum error_kind kind, const char *format, ...)
{
	struct error *err = xalloc(1, sizeof(*err));
	va_list args;

	va_start(args, format);
	*err = (struct error){ kind, vformat_string(format, args) };
	va_end(args);
	return err;
}

struct error *load_error(int code)
{
	if (!code)
		return NULL;

	return failure("cannot load the BPF programs: %s\n%s", strerror(-code),
		       code == -EPERM ? "Run this as root." :
		       "\"bpfpmu check\" says what the kernel lacks, and -v shows its log.");
}

void set_notice_handler(void (*handler)(const char *text))
{
	notice_handler = handler;
}

void notice(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat_string(format, args);
	va_end(args);
	if (notice_handler)
		notice_handler(text);
	free(text);
}

void set_detail_handler(void (*handler)(const char *text))
{
	detail_handler = handler;
}

bool detail(const char *text)
{
	if (detail_handler)
		detail_handler(text);
	return detail_handler;
}
