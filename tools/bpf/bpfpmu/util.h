/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Errors, memory and small files.
 *
 * bpfpmu does one job and exits, and exiting detaches every probe and closes every
 * counter.  So functions that cannot go on say why and exit, and most memory is
 * never freed.
 */
#ifndef BPFPMU_UTIL_H
#define BPFPMU_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdnoreturn.h>
#include <linux/compiler.h>
#include <linux/types.h>

#ifdef __x86_64__
#define ON_X86		true
#else
#define ON_X86		false
#endif

#define EXIT_USAGE	2

#define COUNT_OF(array)	((int)(sizeof(array) / sizeof(*(array))))

/* The first line is the cause, and any others the remedy.  All is escaped. */
noreturn void die(const char *format, ...) __printf(1, 2);
noreturn void die_usage(const char *format, ...) __printf(1, 2);
void notice(const char *format, ...) __printf(1, 2);

void *xalloc(size_t count, size_t size);
char *format_string(const char *format, ...) __printf(1, 2);

/* Make room for element @count of an array that has grown one at a time. */
void *grow(void *array, size_t count, size_t size);

/* The first line of a file, without its newline; or NULL. */
char *read_line(const char *format, ...) __printf(1, 2);

/* A whole string of decimal, or of hex after "0x". */
bool parse_number(const char *text, __u64 *value);

/* Where sysfs is.  SYSFS_PATH overrides it, as for perf. */
const char *sysfs(void);

/* Where the first file system of this type is mounted, or NULL. */
char *find_mount(const char *type);

/* Where tracefs is, or NULL. */
const char *tracefs(void);

#define NEAR_MATCHES	4

/* The names that are most like a word.  Zero it, and set @word. */
struct near_matches {
	const char *word;
	char *names[NEAR_MATCHES];
	int distances[NEAR_MATCHES];
};

void near_consider(struct near_matches *near, const char *name);

/* "; did you mean a or b?", or nothing. */
const char *near_list(const struct near_matches *near);

#endif /* BPFPMU_UTIL_H */
