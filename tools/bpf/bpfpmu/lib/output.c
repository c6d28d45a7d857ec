// SPDX-License-Identifier: GPL-2.0
/* Writing results.  See output.h. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/output.h"
#include "lib/text.h"

static FILE *file;
static const char *file_name = "the standard output", *csv_separator;

/* Whether the next field or member needs a separator before it. */
static bool follows;
static int json_depth;

static struct error *cannot_write(const char *name, int error)
{
	return failure("cannot write to %s: %s", name, strerror(error));
}

struct error *output_check(const char *path)
{
	char *copy = format_string("%s", path);
	struct stat st;
	int error = 0;

	if (!stat(path, &st) && S_ISDIR(st.st_mode))
		error = EISDIR;
	else if (eaccess(path, W_OK) && (errno != ENOENT || eaccess(dirname(copy), W_OK)))
		error = errno;
	free(copy);
	return error ? cannot_write(path, error) : NULL;
}

struct error *output_check_second(const char *path, const char *results)
{
	struct stat a, b;

	if ((results && !strcmp(path, results)) ||
	    (!stat(path, &a) && S_ISREG(a.st_mode) &&
	     !(results ? stat(results, &b) : fstat(STDOUT_FILENO, &b)) &&
	     a.st_dev == b.st_dev && a.st_ino == b.st_ino))
		return usage_error("%s would get two outputs\nGive each a file of its own.", path);
	return output_check(path);
}

struct error *output_open(const char *path, bool to_stderr, const char *separator)
{
	csv_separator = separator;
	if (path) {
		file_name = path;
		file = fopen(path, "we");
	} else if (to_stderr) {
		file_name = "the standard error";
		/* With a buffer, so that the command's messages do not land inside a row. */
		file = fdopen(STDERR_FILENO, "w");
	} else {
		file = stdout;
	}
	return file ? NULL : cannot_write(file_name, errno);
}

struct error *output_flush(void)
{
	if (fflush(file) || ferror(file))
		return cannot_write(file_name, errno);
	return NULL;
}

int output_width(void)
{
	struct winsize size;
	__u64 columns;

	if (parse_number(getenv("COLUMNS") ?: "", &columns) && columns <= USHRT_MAX)
		return columns;
	return ioctl(fileno(file), TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

void out(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(file, format, args);
	va_end(args);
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
