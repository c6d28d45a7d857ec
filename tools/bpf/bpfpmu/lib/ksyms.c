// SPDX-License-Identifier: GPL-2.0
/* The running kernel's functions.  See ksyms.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <symbol/kallsyms.h>

#include "lib/ksyms.h"

#define MAX_FUNCTION_SIZE	0x100000

static struct ksym *symbols;
static int nr_symbols;
static const struct ksym *buckets[1 << 15];

static const struct ksym **bucket_of(const char *name)
{
	unsigned int hash = 0;

	while (*name)
		hash = hash * 31 + *name++;
	return &buckets[hash % ARRAY_SIZE(buckets)];
}

static int by_address(const void *left, const void *right)
{
	const struct ksym *a = left, *b = right;

	/* Of aliases, such as __do_sys_f and __x64_sys_f, keep an order. */
	return a->start != b->start ? (a->start > b->start) - (a->start < b->start) :
				      strcmp(b->name, a->name);
}

/* Of the padding in front of a function, or of the edge of a section. */
static bool is_marker(const char *name)
{
	return !strncmp(name, "__", 2) &&
	       (!strncmp(name, "__pfx_", 6) || !strncmp(name, "__cfi_", 6) ||
		strstr(name, "_text_start") || strstr(name, "_text_end") ||
		!strncmp(name, "__indirect_thunk_", 17));
}

/* A module's @text is "name\t[module]". */
static int add_symbol(void *unused __maybe_unused, const char *text, char type, u64 start)
{
	char *name, *module;

	if (!kallsyms__is_function(type))
		return 0;

	module = allocated(strdup(text));
	name = strsep(&module, "\t");
	if (is_marker(name)) {
		free(name);
		return 0;
	}

	symbols = grow(symbols, nr_symbols, sizeof(*symbols));
	symbols[nr_symbols++] = (struct ksym){
		.start = start, .name = name,
		.module = module && strsep(&module, "[") ? strsep(&module, "]") : NULL,
	};
	return 0;
}

struct error *ksyms_reload(void)
{
	/* The old array stays, as others point into it. */
	symbols = NULL;
	nr_symbols = 0;
	if (kallsyms__parse("/proc/kallsyms", NULL, add_symbol))
		return failure("cannot open /proc/kallsyms: %s\nUse a kernel with CONFIG_KALLSYMS.",
			       strerror(errno));

	qsort(symbols, nr_symbols, sizeof(*symbols), by_address);
	if (!nr_symbols || !symbols[nr_symbols - 1].start) {
		nr_symbols = 0;
		return failure("/proc/kallsyms hides its addresses\n"
			       "Run this as root or with CAP_SYSLOG, and %s",
			       "with the sysctl kernel.kptr_restrict below 2.");
	}

	memset(buckets, 0, sizeof(buckets));
	for (struct ksym *sym = symbols; sym < symbols + nr_symbols; sym++) {
		sym->next_in_bucket = *bucket_of(sym->name);
		*bucket_of(sym->name) = sym;
	}
	return NULL;
}

struct error *ksyms_load(void)
{
	return nr_symbols ? NULL : ksyms_reload();
}

const struct ksym *ksyms(int *count)
{
	*count = nr_symbols;
	return symbols;
}

const struct ksym *ksym_at(__u64 address)
{
	int low = 0, high;
	const struct ksym *all = ksyms(&high);

	while (low < high) {
		int middle = low + (high - low) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address - all[low - 1].start < MAX_FUNCTION_SIZE ? &all[low - 1] : NULL;
}

const struct ksym *ksym_named(const char *name, int *count)
{
	const struct ksym *first = NULL;
	int matches = 0;

	for (const struct ksym *sym = *bucket_of(name); sym; sym = sym->next_in_bucket) {
		if (!strcmp(sym->name, name)) {
			first = sym;
			matches++;
		}
	}
	if (count)
		*count = matches;
	return first;
}

const struct ksym *ksym_aliases(const struct ksym *sym, const struct ksym **end)
{
	const struct ksym *first = ksym_at(sym->start);

	*end = first + 1;
	while (first > symbols && first[-1].start == sym->start)
		first--;
	return first;
}

char *ksym_source_name(const struct ksym *sym)
{
	size_t length;

	probe_copy_of(sym->name, &length);
	return allocated(strndup(sym->name, length));
}

enum probe_copy ksym_copy(const struct ksym *sym)
{
	size_t length;

	return probe_copy_of(sym->name, &length);
}

bool ksym_is_generated(const struct ksym *sym)
{
	return sym->module && (!strcmp(sym->module, "bpf") ||
			       !strncmp(sym->module, "__builtin__", 11));
}
