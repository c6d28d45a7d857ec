// SPDX-License-Identifier: GPL-2.0
/* The kernel's small files.  See files.h. */
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"

char *read_line(const char *format, ...)
{
	char *path, *text = NULL;
	va_list args;
	size_t size;

	va_start(args, format);
	path = vformat_string(format, args);
	va_end(args);
	if (!filename__read_str(path, &text, &size) && text)
		text[strcspn(text, "\n")] = '\0';
	free(path);
	return text;
}
