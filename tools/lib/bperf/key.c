// SPDX-License-Identifier: GPL-2.0
/* The keys of an attr map.  See key.h. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <api/fs/fs.h>

#include "key.h"

#define PMUS	"bus/event_source/devices"

/* What a core PMU calls the generic events in sysfs. */
static const char *const generic_names[PERF_COUNT_HW_REF_CPU_CYCLES + 1] = {
	[PERF_COUNT_HW_CPU_CYCLES]		= "cpu-cycles",
	[PERF_COUNT_HW_INSTRUCTIONS]		= "instructions",
	[PERF_COUNT_HW_CACHE_REFERENCES]	= "cache-references",
	[PERF_COUNT_HW_CACHE_MISSES]		= "cache-misses",
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS]	= "branch-instructions",
	[PERF_COUNT_HW_BRANCH_MISSES]		= "branch-misses",
	[PERF_COUNT_HW_BUS_CYCLES]		= "bus-cycles",
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND]	= "stalled-cycles-frontend",
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND]	= "stalled-cycles-backend",
	[PERF_COUNT_HW_REF_CPU_CYCLES]		= "ref-cycles",
};

bool bperf_key_size_is_valid(unsigned int size)
{
	return size >= PERF_ATTR_SIZE_VER7 && size <= sizeof(union bperf_key) &&
	       size % sizeof(__u64) == 0;
}

bool bperf_key_init(union bperf_key *key, const struct perf_event_attr *attr, unsigned int size)
{
	memset(key, 0, sizeof(*key));
	key->attr = *attr;
	key->attr.size = size;

	for (unsigned int i = size; i < sizeof(*attr); i++) {
		if (key->bytes[i])
			return false;
	}
	return true;
}

/* The line in a PMU's file, for the caller to free; or NULL. */
static char *read_pmu_file(const char *pmu, const char *directory, const char *name)
{
	char path[PATH_MAX], *line = NULL;
	FILE *file;

	snprintf(path, sizeof(path), "%s/" PMUS "/%s/%s/%s", sysfs__mountpoint(), pmu, directory,
		 name);
	file = fopen(path, "re");
	if (!file)
		return NULL;
	if (fscanf(file, "%m[^\n]", &line) != 1)
		line = NULL;
	fclose(file);
	return line;
}

/*
 * @term is NAME or NAME=VALUE.  A format such as "config:0-7,32-35" will do if the value
 * fits in its first range, as those of the generic events do.
 */
static bool apply_term(const char *pmu, char *term, __u64 *config)
{
	char *format = read_pmu_file(pmu, "format", strsep(&term, "="));
	__u64 value = term ? strtoull(term, NULL, 0) : 1;
	unsigned int low = 0, high = 0;
	int bounds = 0;

	if (format)
		bounds = sscanf(format, "config:%u-%u", &low, &high);
	free(format);
	if (bounds == 1)
		high = low;
	if (bounds < 1 || low > high || high > 63 || value >> (high - low) > 1)
		return false;

	*config |= value << low;
	return true;
}

static bool encode_alias(const char *pmu, const char *alias, __u64 *config)
{
	char *terms = read_pmu_file(pmu, "events", alias), *rest = terms;
	bool encoded = terms;

	*config = 0;
	while (rest && encoded)
		encoded = apply_term(pmu, strsep(&rest, ","), config);
	free(terms);
	return encoded;
}

static bool has_type(const char *pmu, __u32 type)
{
	char *text = read_pmu_file(pmu, ".", "type");
	bool has = text && strtoul(text, NULL, 10) == type;

	free(text);
	return has;
}

/* Replace a generic hardware event by the PMU's own, if sysfs says which that is. */
static void resolve_generic(struct perf_event_attr *attr)
{
	__u32 type = attr->config >> PERF_PMU_TYPE_SHIFT ?: PERF_TYPE_RAW;
	__u64 id = attr->config & PERF_HW_EVENT_MASK, config;
	char path[PATH_MAX];
	struct dirent *pmu;
	DIR *pmus;

	if (attr->type != PERF_TYPE_HARDWARE || id > PERF_COUNT_HW_REF_CPU_CYCLES)
		return;

	snprintf(path, sizeof(path), "%s/" PMUS, sysfs__mountpoint());
	pmus = opendir(path);
	if (!pmus)
		return;

	while ((pmu = readdir(pmus)) && !has_type(pmu->d_name, type))
		;
	if (pmu && encode_alias(pmu->d_name, generic_names[id], &config)) {
		attr->type = type;
		attr->config = config;
	}
	closedir(pmus);
}

/* True unless sysfs shows that there is no KVM. */
static bool may_run_guests(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/class/misc", sysfs__mountpoint());
	if (access(path, X_OK))
		return true;

	snprintf(path, sizeof(path), "%s/class/misc/kvm", sysfs__mountpoint());
	return !access(path, F_OK) || errno != ENOENT;
}

static void normalize(struct perf_event_attr *attr)
{
	resolve_generic(attr);

	/* The kernel counts its own events whether a guest is running or not. */
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	    !may_run_guests())
		attr->exclude_guest = 0;
}

bool bperf_key_same_event(const union bperf_key *a, const union bperf_key *b)
{
	union bperf_key plain_a = *a, plain_b = *b;

	if (sysfs__mountpoint()) {
		normalize(&plain_a.attr);
		normalize(&plain_b.attr);
	}
	return !memcmp(&plain_a, &plain_b, sizeof(plain_a));
}
