// SPDX-License-Identifier: GPL-2.0
/* Allocation.  See memory.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/memory.h"

void *allocated(void *memory)
{
	if (!memory) {
		fputs("bpfpmu: out of memory\n", stderr);
		exit(1);
	}
	return memory;
}

char *vformat_string(const char *format, va_list args)
{
	char *text;

	return allocated(vasprintf(&text, format, args) < 0 ? NULL : text);
}

void *xalloc(size_t count, size_t size)
{
	return allocated(calloc(count ?: 1, size));
}

char *format_string(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat_string(format, args);
	va_end(args);
	return text;
}

void *grow(void *array, size_t count, size_t size)
{
	/* It is full at each power of two. */
	if (!(count & (count - 1)))
		array = allocated(reallocarray(array, count ? 2 * count : 1, size));
	memset(array + count * size, 0, size);
	return array;
}

int compare_u64(const void *left, const void *right)
{
	const __u64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

int compare_s64(const void *left, const void *right)
{
	const __s64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}
