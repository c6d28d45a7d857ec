// SPDX-License-Identifier: GPL-2.0
/* The PMUs, as sysfs describes them.  See pmus.h. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "lib/near.h"
#include "lib/pmus.h"
#include "lib/text.h"

static const char *pmu_root(void)
{
	return format_string("%s/bus/event_source/devices", sysfs__mountpoint() ?: "/sys");
}

/* The entries of a directory, sorted.  Returns how many. */
static int list_directory(const char *path, struct dirent ***entries)
{
	int count = scandir(path, entries, NULL, alphasort);

	return count < 0 ? 0 : count;
}

static void consider_directory(struct near_matches *near, const char *path)
{
	struct dirent **entries;

	for (int i = 0, count = list_directory(path, &entries); i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			near_consider(near, entries[i]->d_name);
	}
}

static bool read_pmu(const char *name, struct pmu *pmu)
{
	const char *path = format_string("%s/%s", pmu_root(), name);
	char *type = read_line("%s/type", path), *cpus = read_line("%s/cpus", path);
	__u64 number;

	if (!type || !parse_number(type, &number))
		return false;

	*pmu = (struct pmu){ name, path, number, cpus ? perf_cpu_map__new(cpus) : NULL };
	return true;
}

const struct pmu *core_pmus(int *count)
{
	static struct pmu pmus[MAX_CORE_PMUS];
	static int nr_pmus = -1;

	if (nr_pmus < 0) {
		struct dirent **entries;
		int nr_entries = list_directory(pmu_root(), &entries);

		nr_pmus = 0;
		for (int i = 0; i < nr_entries && nr_pmus < MAX_CORE_PMUS; i++) {
			struct pmu *pmu = &pmus[nr_pmus];

			if (read_pmu(entries[i]->d_name, pmu) &&
			    (pmu->cpus || !strcmp(pmu->name, "cpu")))
				nr_pmus++;
		}
	}
	*count = nr_pmus;
	return pmus;
}

struct error *find_pmu(const char *name, struct pmu *pmu)
{
	struct near_matches near = { .word = name };
	int count;

	if (!read_pmu(name, pmu)) {
		const struct pmu *cores = core_pmus(&count);

		consider_directory(&near, pmu_root());
		return usage_error("there is no PMU '%s'%s\nSee %s.  %s", name, near_list(&near),
				   pmu_root(),
				   count ? format_string("The cores have one called %s.",
							 cores->name) :
					   "The cores have none; \"bpfpmu check\" says more.");
	}
	if (read_line("%s/cpumask", pmu->path))
		return usage_error("the PMU %s counts for several CPUs together, %s\n%s", name,
				   "so no call can be charged", "Use an event of the cores.");
	return NULL;
}

bool pmu_has_alias(const struct pmu *pmu, const char *name)
{
	return !strchr(name, '.') && read_line("%s/events/%s", pmu->path, name);
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* Spread @value over the bits that @format names, as "config:0-7,32-35" does. */
static struct error *apply_format(struct perf_event_attr *attr, const char *term, char *format,
				  __u64 value)
{
	__u64 *field = config_field(attr, strsep(&format, ":")), rest = value;

	while (format) {
		unsigned int low, high;
		int ends = sscanf(strsep(&format, ","), "%u-%u", &low, &high);

		if (ends == 1)
			high = low;
		if (!field || ends < 1 || high > 63)
			return failure("cannot make sense of the format of the term '%s' in sysfs",
				       term);

		for (unsigned int bit = low; bit <= high; bit++, rest >>= 1)
			*field = (*field & ~(1ULL << bit)) | (rest & 1) << bit;
	}
	return rest ? usage_error("%#llx is too large for the term '%s'", value, term) : NULL;
}

static struct error *apply_term(const struct pmu *pmu, const char *term, const char *text,
				struct perf_event_attr *attr)
{
	char *format = read_line("%s/format/%s", pmu->path, term);
	struct near_matches near = { .word = term };
	__u64 value = 1, *field = config_field(attr, term);

	if (text && !parse_number(text, &value))
		return usage_error("the term '%s' takes a number, not '%s'", term, text);

	if (field) {
		*field = value;
	} else if (format) {
		return apply_format(attr, term, format, value);
	} else if (text || term[0] != 'r' ||
		   !parse_number(format_string("0x%s", term + 1), &attr->config)) {
		consider_directory(&near, format_string("%s/format", pmu->path));
		consider_directory(&near, format_string("%s/events", pmu->path));
		return usage_error("the PMU %s has no term or event '%s'%s\nSee %s.", pmu->name,
				   term, near_list(&near), pmu->path);
	}
	return NULL;
}

struct error *pmu_apply_terms(const struct pmu *pmu, const char *terms,
			      struct perf_event_attr *attr, const char **name)
{
	char *rest = format_string("%s", terms);
	struct error *err = NULL;

	while (rest && !err) {
		char *value = strsep(&rest, ","), *alias;
		const char *term = strsep(&value, "=");

		if (name && value && !strcmp(term, "name")) {
			*name = value;
		} else if (value || !pmu_has_alias(pmu, term)) {
			err = apply_term(pmu, term, value, attr);
		} else {
			for (alias = read_line("%s/events/%s", pmu->path, term); alias && !err;) {
				value = strsep(&alias, ",");
				term = strsep(&value, "=");
				err = apply_term(pmu, term, value, attr);
			}
		}
	}
	return err;
}
