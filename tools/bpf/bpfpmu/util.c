// SPDX-License-Identifier: GPL-2.0
/* Errors, memory and small files.  See util.h. */
#include <ctype.h>
#include <errno.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "output.h"
#include "util.h"

#define MAX_WORD	128

static void *or_exit(void *memory)
{
	if (!memory) {
		fputs("bpfpmu: out of memory\n", stderr);
		exit(1);
	}
	return memory;
}

static char *vformat(const char *format, va_list args)
{
	char *text;

	return or_exit(vasprintf(&text, format, args) < 0 ? NULL : text);
}

static void vnotice(const char *format, va_list args)
{
	char *text = vformat(format, args), *rest = text;
	const char *prefix = "bpfpmu: ";

	while (rest) {
		char *line = for_terminal(strsep(&rest, "\n"));

		fprintf(stderr, "%s%s\n", prefix, line);
		free(line);
		prefix = "  ";
	}
	free(text);
}

void notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnotice(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnotice(format, args);
	va_end(args);
	exit(1);
}

void die_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnotice(format, args);
	va_end(args);
	exit(EXIT_USAGE);
}

void *xalloc(size_t count, size_t size)
{
	return or_exit(calloc(count ?: 1, size));
}

char *format_string(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat(format, args);
	va_end(args);
	return text;
}

void *grow(void *array, size_t count, size_t size)
{
	/* It is full at each power of two. */
	if (!(count & (count - 1)))
		array = or_exit(reallocarray(array, count ? 2 * count : 1, size));
	memset(array + count * size, 0, size);
	return array;
}

char *read_line(const char *format, ...)
{
	char *path, *line = NULL;
	size_t size = 0;
	va_list args;
	FILE *file;

	va_start(args, format);
	path = vformat(format, args);
	va_end(args);
	file = fopen(path, "re");
	free(path);
	if (!file)
		return NULL;

	if (getline(&line, &size, file) < 0) {
		free(line);
		line = NULL;
	} else {
		line[strcspn(line, "\n")] = '\0';
	}
	fclose(file);
	return line;
}

bool parse_number(const char *text, __u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

const char *sysfs(void)
{
	return getenv("SYSFS_PATH") ?: "/sys";
}

char *find_mount(const char *type)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent *mount;
	char *path = NULL;

	if (!mounts)
		return NULL;

	while (!path && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, type))
			path = format_string("%s", mount->mnt_dir);
	}
	endmntent(mounts);
	return path;
}

const char *tracefs(void)
{
	if (!access("/sys/kernel/tracing/events", F_OK))
		return "/sys/kernel/tracing";
	if (!access("/sys/kernel/debug/tracing/events", F_OK))
		return "/sys/kernel/debug/tracing";
	return NULL;
}

/* Insertions, deletions, changes, and swaps of neighbours; case is ignored. */
static int edit_distance(const char *a, int a_len, const char *b, int b_len)
{
	int rows[3][MAX_WORD + 1];

	for (int i = 0; i <= a_len; i++) {
		int *row = rows[i % 3], *above = rows[(i + 2) % 3], *higher = rows[(i + 1) % 3];

		for (int j = 0; j <= b_len; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + ((a[i - 1] | 0x20) != (b[j - 1] | 0x20)));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], higher[j - 2] + 1);
		}
	}
	return rows[a_len % 3][b_len];
}

void near_consider(struct near_matches *near, const char *name)
{
	int word_len = strlen(near->word), name_len = strlen(name);
	int limit = word_len < 5 ? 1 : 2, distance = limit + 1, i;
	const char *inside = strstr(name, near->word);

	/* A compiler's copy, such as f.isra.0, or a prefixed one, such as __x64_sys_f. */
	if (inside == name && name[word_len] == '.')
		distance = 0;
	else if (inside && inside > name && inside[-1] == '_' && !inside[word_len])
		distance = limit;
	else if (abs(word_len - name_len) <= limit && MAX(word_len, name_len) <= MAX_WORD)
		distance = edit_distance(near->word, word_len, name, name_len);
	if (distance > limit)
		return;

	for (i = 0; i < NEAR_MATCHES && near->names[i] && near->distances[i] <= distance; i++) {
		if (!strcmp(near->names[i], name))
			return;
	}
	if (i == NEAR_MATCHES)
		return;

	for (int j = NEAR_MATCHES - 1; j > i; j--) {
		near->names[j] = near->names[j - 1];
		near->distances[j] = near->distances[j - 1];
	}
	near->names[i] = format_string("%s", name);
	near->distances[i] = distance;
}

const char *near_list(const struct near_matches *near)
{
	const char *list = "; did you mean ";

	for (int i = 0; i < NEAR_MATCHES && near->names[i]; i++) {
		bool last = i == NEAR_MATCHES - 1 || !near->names[i + 1];

		list = format_string("%s%s%s%s", list, !i ? "" : last ? " or " : ", ",
				     near->names[i], last ? "?" : "");
	}
	return near->names[0] ? list : "";
}
