// SPDX-License-Identifier: GPL-2.0
/* The vendors' events.  See vendor.h. */
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "lib/files.h"
#include "lib/vendor.h"

/* An Arm core's variant and revision, which together order its versions. */
#define MIDR_VERSION	0xf0000fULL

/* vendor_tables.py makes these. */
struct table {
	size_t size, packed_size;
	const char *packed;
};

struct model {
	const char *cpu_ids, *name;
	const struct table *table;
};

#include <vendor-tables.h>

#ifdef __x86_64__
/* Such as GenuineIntel-6-55-4: the family in decimal, the model and the stepping in hex. */
static const char *read_cpu_id(int cpu __maybe_unused)
{
	unsigned int vendor[3], signature, family, model, unused[3];

	__cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused[0], unused[1], unused[2]);
	family = signature >> 8 & 0xf;
	model = signature >> 4 & 0xf;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	return format_string("%.12s-%u-%X-%X", (char *)vendor, family, model, signature & 0xf);
}

/* @pattern is a regular expression, which may leave the stepping out. */
static bool id_matches(const char *pattern, const char *id)
{
	regex_t regex;
	bool matches;

	if (regcomp(&regex, format_string("^(%s)(-[0-9A-F]+)?$", pattern), REG_EXTENDED))
		return false;
	matches = !regexec(&regex, id, 0, NULL, 0);
	regfree(&regex);
	return matches;
}
#else
static const char *read_cpu_id(int cpu)
{
	return read_line("%s/devices/system/cpu/cpu%d/regs/identification/midr_el1",
			 sysfs__mountpoint() ?: "/sys", cpu) ?: "unknown";
}

/* A table is for its version of a core, and for later ones. */
static bool id_matches(const char *first, const char *id)
{
	__u64 a = strtoull(first, NULL, 16), b = strtoull(id, NULL, 16);

	return a && !((a ^ b) & ~MIDR_VERSION) && b >= a;
}
#endif

static const char *take_field(char **text)
{
	const char *field = *text;

	*text += strlen(field) + 1;
	return field;
}

static void unpack(const struct table *from, struct vendor_table *to)
{
	char *text = xalloc(1, from->size), *end = text + from->size;
	unsigned long size = from->size;

	/* The data is our own, so only memory can be lacking. */
	if (uncompress((void *)text, &size, (const void *)from->packed, from->packed_size))
		allocated(NULL);

	while (text < end) {
		struct vendor_event *event;

		to->events = grow(to->events, to->count, sizeof(*event));
		event = &to->events[to->count++];
		event->name = take_field(&text);
		event->pmu = take_field(&text);
		event->terms = take_field(&text);
		event->scale = take_field(&text);
	}
}

struct vendor_table read_vendor_table(int cpu)
{
	struct vendor_table table = { .cpu_id = getenv("PERF_CPUID") };

	if (!table.cpu_id || !*table.cpu_id)
		table.cpu_id = read_cpu_id(cpu);

	for (const struct model *model = models; model->name && !table.model; model++) {
		if (id_matches(model->cpu_ids, table.cpu_id)) {
			table.model = model->name;
			unpack(model->table, &table);
		}
	}
	return table;
}
