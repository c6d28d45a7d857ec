// SPDX-License-Identifier: GPL-2.0
/* Writing results.  See output.h. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"

static FILE *file;
static const char *file_name = "the standard output", *csv_separator;

/* Whether the next field or member needs a separator before it. */
static bool follows;
static int json_depth;

void output_open(const char *path, const char *separator)
{
	csv_separator = separator;
	file = path ? fopen(path, "we") : stdout;
	if (!file)
		die("cannot write to %s: %s", path, strerror(errno));
	if (path)
		file_name = path;
}

void output_flush(void)
{
	if (fflush(file) || ferror(file))
		die("cannot write to %s: %s", file_name, strerror(errno));
}

void out(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(file, format, args);
	va_end(args);
}

/* The length of the printable character at @text, or 0. */
static int printable(const char *text)
{
	static const unsigned int least[] = { 0, 0, 0xa0, 0x800, 0x10000 };
	const unsigned char *bytes = (const void *)text;
	int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	unsigned int code = bytes[0] & (0x7f >> length);

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return bytes[0] >= ' ' && bytes[0] <= '~';

	for (int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}

	/* Surrogates are no characters, and the others break or reorder a line. */
	if ((code >= 0xd800 && code <= 0xdfff) || (code >= 0x2028 && code <= 0x202e) ||
	    (code >= 0x2066 && code <= 0x2069))
		return 0;

	return code >= least[length] && code <= 0x10ffff ? length : 0;
}

char *for_terminal(const char *text)
{
	char *copy = xalloc(strlen(text) + 1, sizeof("\\xff")), *end = copy;

	while (*text) {
		int length = printable(text);

		if (length)
			end = mempcpy(end, text, length);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		text += length ?: 1;
	}
	return copy;
}

void out_text(const char *text, int width)
{
	char *escaped = for_terminal(text);

	out("%-*s", width, escaped);
	free(escaped);
}

static void separate(const char *separator)
{
	if (follows)
		out("%s", separator);
	follows = true;
}

void csv_text(const char *text)
{
	char *escaped = for_terminal(text);

	separate(csv_separator);
	/* A spreadsheet would run it as a formula, quotes or not. */
	out("\"%s", *escaped && strchr("=+-@", *escaped) ? "'" : "");
	for (const char *c = escaped; *c; c++)
		out(*c == '"' ? "\"%c" : "%c", *c);
	out("\"");
	free(escaped);
}

void csv_value(const char *format, ...)
{
	va_list args;

	separate(csv_separator);
	va_start(args, format);
	vfprintf(file, format, args);
	va_end(args);
}

void csv_end(void)
{
	out("\n");
	follows = false;
}

/* A byte that is not UTF-8 becomes the character of that number. */
static void json_string(const char *text)
{
	out("\"");
	while (*text) {
		int length = printable(text);

		if (length)
			out("%s%.*s", strchr("\"\\", *text) ? "\\" : "", length, text);
		else
			out("\\u%04x", (unsigned char)*text);
		text += length ?: 1;
	}
	out("\"");
}

static void json_key(const char *key)
{
	separate(", ");
	if (key) {
		json_string(key);
		out(": ");
	}
}

void json_open(const char *key, char bracket)
{
	json_key(key);
	out("%c", bracket);
	json_depth++;
	follows = false;
}

void json_close(char bracket)
{
	follows = --json_depth;
	out(json_depth ? "%c" : "%c\n", bracket);
}

void json_text(const char *key, const char *text)
{
	json_key(key);
	if (text)
		json_string(text);
	else
		out("null");
}

void json_value(const char *key, const char *format, ...)
{
	va_list args;

	json_key(key);
	va_start(args, format);
	vfprintf(file, format, args);
	va_end(args);
}
