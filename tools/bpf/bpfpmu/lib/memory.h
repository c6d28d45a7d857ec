/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocation.  Running out of memory is the one error that ends the program from
 * inside the library.  What is set up once, for the whole run, is never freed.
 */
#ifndef BPFPMU_LIB_MEMORY_H
#define BPFPMU_LIB_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <linux/kernel.h>
#include <linux/types.h>

/* Returns @memory, unless that is NULL. */
void *allocated(void *memory);

void *xalloc(size_t count, size_t size);
char *format_string(const char *format, ...) __printf(1, 2);
char *vformat_string(const char *format, va_list args) __printf(1, 0);

/* Make room for element @count of an array that has grown one at a time. */
void *grow(void *array, size_t count, size_t size);

/* For qsort(), tsearch() and the like, on elements that start with a __u64, or a __s64. */
int compare_u64(const void *left, const void *right);
int compare_s64(const void *left, const void *right);

#endif /* BPFPMU_LIB_MEMORY_H */
