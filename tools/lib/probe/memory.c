// SPDX-License-Identifier: GPL-2.0
/* Memory for planning probes.  See memory.h. */
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <linux/types.h>

#include "memory.h"

void *probe_allocated(void *memory)
{
	if (!memory)
		errx(1, "out of memory");
	return memory;
}

void *probe_alloc(size_t count, size_t size)
{
	return probe_allocated(calloc(count ?: 1, size));
}

char *probe_format(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return probe_allocated(length < 0 ? NULL : text);
}

void *probe_grow(void *array, size_t count, size_t size)
{
	/* It is full at each power of two. */
	if (!(count & (count - 1)))
		array = probe_allocated(reallocarray(array, count ? 2 * count : 1, size));
	memset(array + count * size, 0, size);
	return array;
}

int probe_by_address(const void *left, const void *right)
{
	const __u64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

size_t probe_lower_bound(const void *array, size_t count, size_t size, unsigned long long key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const __u64 *)(array + middle * size) < key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
