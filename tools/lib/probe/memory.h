/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory for planning probes.  A program plans once, before it runs anything, so running
 * out is fatal, and a plan is kept until the program exits.
 */
#ifndef __PROBE_MEMORY_H
#define __PROBE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#include <linux/compiler.h>

/* Returns @memory, unless that is NULL. */
void *probe_allocated(void *memory);

void *probe_alloc(size_t count, size_t size);
char *probe_format(const char *format, ...) __printf(1, 2);
void *probe_grow(void *array, size_t count, size_t size);

/* An array that grows.  Start with it zeroed. */
#define DECLARE_PROBE_ARRAY(type, name)	struct { typeof(type) (*at); size_t count; } name

/* Returns a new, zeroed element.  The others may have moved. */
#define probe_append(array) ({							\
	typeof(array) __a = (array);						\
										\
	__a->at = probe_grow(__a->at, __a->count, sizeof(*__a->at));		\
	&__a->at[__a->count++];							\
})

#define probe_sort(array, compare) ({						\
	typeof(array) __a = (array);						\
										\
	if (__a->count)								\
		qsort(__a->at, __a->count, sizeof(*__a->at), compare);		\
})

/* For elements that start with a __u64 address: their order, and the first at or above. */
int probe_by_address(const void *left, const void *right);
size_t probe_lower_bound(const void *array, size_t count, size_t size, unsigned long long key);

#define probe_first_from(array, address) ({					\
	typeof(array) __a = (array);						\
										\
	probe_lower_bound(__a->at, __a->count, sizeof(*__a->at), address);	\
})

#endif /* __PROBE_MEMORY_H */
