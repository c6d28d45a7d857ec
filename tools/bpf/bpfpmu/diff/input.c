// SPDX-License-Identifier: GPL-2.0
/* Reading what --json has written.  See input.h. */
#include <errno.h>
#include <iconv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/messages.h"
#include "diff/input.h"
#include "lib/origin.h"

/* The largest tree, spread out by jq, has half of that. */
#define MAX_MIB		512
#define MAX_PATH	1024

#define WHITESPACE	" \t\r\n"
#define UTF8_MARK	"\xef\xbb\xbf"
#define REMEDY		"Make it with \"bpfpmu func --json -o FILE\", or with tree or stat."

const char * const kind_names[] = { "func", "tree", "stat" };

struct text {
	char *bytes;
	size_t size;
};

double number_in(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static struct text read_text(const char *path)
{
	FILE *from = strcmp(path, "-") ? fopen(path, "re") : stdin;
	struct text text;
	FILE *to = allocated(open_memstream(&text.bytes, &text.size));
	struct stat status = {};
	char chunk[BUFSIZ];

	if (from)
		fstat(fileno(from), &status);
	while (from && !feof(from) && !ferror(from)) {
		if (status.st_size >> 20 >= MAX_MIB || ftell(to) >> 20 >= MAX_MIB)
			die_usage("%s is larger than the limit of %d MiB\n%s", path, MAX_MIB,
				  "Make it with --min-percent, --top or a longer -I.");
		fwrite(chunk, 1, fread(chunk, 1, sizeof(chunk), from), to);
	}
	if (!from || ferror(from))
		die_usage("cannot read %s: %s", path, strerror(errno));
	allocated(fclose(to) ? NULL : text.bytes);
	return text;
}

/* As an editor on Windows saves it, with a mark in front. */
static struct text as_utf8(const char *path, struct text from)
{
	size_t room = 2 * from.size, mark = strlen(UTF8_MARK);
	struct text to;
	char *end;

	if (!strncmp(from.bytes, UTF8_MARK, mark))
		return (struct text){ from.bytes + mark, from.size - mark };
	if (strncmp(from.bytes, "\xff\xfe", 2) && strncmp(from.bytes, "\xfe\xff", 2))
		return from;

	to.bytes = xalloc(room + 1, 1);
	end = to.bytes;
	if (iconv(iconv_open("UTF-8", "UTF-16"), &from.bytes, &from.size, &end, &room))
		die_usage("%s is not whole UTF-16\nSave it as UTF-8.", path);
	to.size = end - to.bytes;
	return to;
}

static __noreturn void refuse_syntax(const char *path, struct text text, size_t start,
				     const json_error_t *error)
{
	size_t at = start + error->position;
	int line = error->line;

	for (size_t i = 0; i < start; i++)
		line += text.bytes[i] == '\n';
	/* What is left of a number or a word at the end is an error of its own. */
	if (strchr("{[", text.bytes[start]) &&
	    at + strspn(text.bytes + at, WHITESPACE) >= text.size &&
	    (json_error_code(error) == json_error_premature_end_of_input ||
	     !strchr("}]", text.bytes[at - 1])))
		die_usage("%s is cut short, in the middle of a row at line %d\n%s", path, line,
			  "Copy it again, or repeat the run that wrote it.");
	die_usage("%s is not JSON at line %d: %s\n%s\n%s", path, line, error->text, REMEDY,
		  "-o keeps a command's own output, and messages, out of it.");
}

/* One value after another, however they are laid out.  "jq -s" has put them in a list. */
static json_t *parse_rows(const char *path)
{
	struct text text = as_utf8(path, read_text(path));
	json_t *rows = allocated(json_array());
	json_error_t error;

	for (size_t at = 0; (at += strspn(text.bytes + at, WHITESPACE)) < text.size;) {
		json_t *value = json_loadb(text.bytes + at, text.size - at,
					   JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL,
					   &error);

		if (!value)
			refuse_syntax(path, text, at, &error);
		if (json_is_array(value))
			json_array_extend(rows, value);
		else
			json_array_append(rows, value);
		at += error.position;
	}
	if (!json_array_size(rows))
		die_usage("%s is empty\nThe run that was to write it may have failed.", path);
	return rows;
}

static enum kind kind_of(const json_t *row)
{
	if (json_object_get(row, "path"))
		return OF_TREE;
	return json_object_get(row, "function") ? OF_FUNC : OF_STAT;
}

static bool is_count(const json_t *value)
{
	return json_is_number(value) && json_number_value(value) >= 0 &&
	       json_number_value(value) <= 0x1p64;
}

static bool is_path(const json_t *path)
{
	for (size_t i = 0; i < json_array_size(path); i++) {
		if (!json_is_string(json_array_get(path, i)))
			return false;
	}
	return json_array_size(path) && json_array_size(path) <= MAX_PATH;
}

/* The first key that a row of @kind needs, and that is missing or is of another type; or NULL. */
static const char *find_bad_key(const json_t *row, enum kind kind)
{
	/* Calls need the first five, and counts the first.  The rest came with later versions. */
	static const char * const figures[] = {
		"total", "self", "mean", "min", "max", "median", "median_error", "stddev", "spread",
		"drift",
	};
	const char *name;
	json_t *event;

	if (kind != OF_STAT && !text_in(row, "function"))
		return "function";
	if (kind != OF_STAT && !is_count(json_object_get(row, "calls")))
		return "calls";
	if (kind == OF_TREE && !is_path(json_object_get(row, "path")))
		return "path";

	json_object_foreach(json_object_get(row, "events"), name, event) {
		for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
			const json_t *value = json_object_get(event, figures[i]);

			if (value ? !json_is_null(value) && !is_count(value) :
				    i < (kind == OF_STAT ? 1 : 5))
				return format_string("events.%s.%s", name, figures[i]);
		}
	}
	return NULL;
}

static bool have_same_events(const json_t *a, const json_t *b)
{
	json_t *events = json_object_get(a, "events"), *others = json_object_get(b, "events"), *one;
	const char *name;

	json_object_foreach(events, name, one) {
		if (!json_object_get(others, name))
			return false;
	}
	return json_object_size(events) == json_object_size(others);
}

static void check_row(const struct input *input, const json_t *row, size_t number)
{
	const char *key = find_bad_key(row, input->kind), *path = input->path;

	if (number_in(row, "format_version") > JSON_FORMAT_VERSION)
		die_usage("%s has version %g of the format, not %d\nUse a newer bpfpmu.",
			  path, number_in(row, "format_version"), JSON_FORMAT_VERSION);
	if (!json_object_size(json_object_get(row, "events")))
		die_usage("row %zu of %s has no \"events\", so is not of func, tree or stat\n%s",
			  number, path, REMEDY);
	if (kind_of(row) != input->kind)
		die_usage("row %zu of %s is of %s, and the first is of %s\n%s", number, path,
			  kind_names[kind_of(row)], kind_names[input->kind], "Keep them apart.");
	if (key)
		die_usage("row %zu of %s has no valid \"%s\"\n" REMEDY, number, path, key);
	if (!have_same_events(row, input->first_row))
		die_usage("row %zu of %s has other events than the first\nKeep the runs apart.",
			  number, path);
}

/* What no two rows of one report have in common. */
static char *identity_of(const json_t *row)
{
	static const char * const keys[] = {
		"function", "path", "cgroup", "cpu", "pid", "tid", "row",
	};
	json_t *parts = allocated(json_array());
	char *text;

	/* A row's number is enough, and process ids differ from run to run. */
	for (size_t i = json_object_get(row, "row") ? ARRAY_SIZE(keys) - 1 : 0;
	     i < ARRAY_SIZE(keys); i++)
		json_array_append(parts, json_object_get(row, keys[i]) ?: json_null());
	text = allocated(json_dumps(parts, JSON_COMPACT));
	json_decref(parts);
	return text;
}

/* The rows of one report so far. */
struct report {
	json_t *identities;
	double interval, last_row, rows;
};

/* Rows that have been picked out are another matter, unless they are just the first ones. */
static void end_report(const char *path, struct report *report)
{
	if (report->last_row == json_object_size(report->identities) &&
	    report->last_row < report->rows)
		die_usage("%s is cut short: it has the first %g of a report's %g rows\n%s", path,
			  report->last_row, report->rows,
			  "If you have left the others out, use \"jq 'del(.rows)'\" too.");
	json_object_clear(report->identities);
	report->last_row = 0;
	report->rows = 0;
}

struct input read_input(const char *path)
{
	json_t *rows = parse_rows(path), *run = NULL, *row;
	struct input input = {
		.path = path, .runs = allocated(json_array()), .first_row = json_array_get(rows, 0),
		.kind = kind_of(json_array_get(rows, 0)),
	};
	struct report report = { .identities = allocated(json_object()) };
	size_t i;

	json_array_foreach(rows, i, row) {
		double interval = fmax(number_in(row, "interval"), 0);
		char *identity = identity_of(row);

		check_row(&input, row, i + 1);
		if (interval < report.interval ||
		    (interval == report.interval && json_object_get(report.identities, identity)))
			run = NULL;
		if (!run || interval != report.interval)
			end_report(path, &report);
		if (!run) {
			run = allocated(json_array());
			json_array_append(input.runs, run);
		}

		json_array_append(run, row);
		json_object_set(report.identities, identity, json_true());
		report.interval = interval;
		report.last_row = fmax(report.last_row, number_in(row, "row"));
		report.rows = fmax(report.rows, number_in(row, "rows"));
		free(identity);
	}
	end_report(path, &report);
	return input;
}
