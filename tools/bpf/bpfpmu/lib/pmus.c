// SPDX-License-Identifier: GPL-2.0
/* The PMUs, and their names for events.  See pmus.h. */
#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "lib/pmus.h"
#include "lib/text.h"

static struct pmu *pmus;
static int nr_pmus = -1, nr_core_pmus;

const char *pmu_root(void)
{
	return format_string("%s/bus/event_source/devices", sysfs__mountpoint() ?: "/sys");
}

/* In order, and without files such as slots.scale, which describe others. */
static void list_directory(const char *path, void (*take)(void *context, const char *name),
			   void *context)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name, *suffix = strrchr(name, '.') ?: "";

		if (*name != '.' && strcmp(suffix, ".scale") && strcmp(suffix, ".unit") &&
		    strcmp(suffix, ".per-pkg") && strcmp(suffix, ".snapshot"))
			take(context, name);
		free(entries[i]);
	}
	free(entries);
}

static void add_pmu(void *root, const char *name)
{
	struct pmu pmu = { .path = format_string("%s/%s", (char *)root, name) };
	char *type = read_line("%s/type", pmu.path), *cpus = read_line("%s/cpus", pmu.path);
	int place = nr_pmus;
	__u64 number;

	if (!type || !parse_number(type, &number))
		return;

	pmu.name = strrchr(pmu.path, '/') + 1;
	pmu.type = number;
	pmu.cpus = cpus ? perf_cpu_map__new(cpus) : NULL;
	pmu.core = (pmu.cpus || !strcmp(name, "cpu")) && nr_core_pmus < MAX_CORE_PMUS;
	pmu.uncore = !pmu.core && read_line("%s/cpumask", pmu.path);
	if (pmu.core)
		place = nr_core_pmus++;

	pmus = grow(pmus, nr_pmus, sizeof(pmu));
	memmove(pmus + place + 1, pmus + place, (nr_pmus++ - place) * sizeof(pmu));
	pmus[place] = pmu;
}

const struct pmu *all_pmus(int *count)
{
	if (nr_pmus < 0) {
		const char *root = pmu_root();

		nr_pmus = 0;
		list_directory(root, add_pmu, (void *)root);
	}
	*count = nr_pmus;
	return pmus;
}

const struct pmu *core_pmus(int *count)
{
	all_pmus(count);
	*count = nr_core_pmus;
	return pmus;
}

int kinds_of_core(void)
{
	int count;

	core_pmus(&count);
	return count ?: 1;
}

int kind_of_cpu(int cpu)
{
	if (kinds_of_core() == 1)
		return 0;

	for (int kind = 0; kind < nr_core_pmus; kind++) {
		if (cpu_is_in(pmus[kind].cpus, cpu))
			return kind;
	}
	return -1;
}

int move_to_kind(int kind)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (kind_of_cpu(cpu) == kind && move_to_cpu(cpu))
			return cpu;
	}
	return -1;
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	char *stem = format_string("%s", pmu->name), *end = stem + strlen(stem);
	bool matches;

	while (end > stem && isdigit((unsigned char)end[-1]))
		end--;
	if (*end && end > stem && end[-1] == '_')
		end--;
	*end = '\0';

	matches = !fnmatch(pattern, pmu->name, 0) || !fnmatch(pattern, stem, 0);
	free(stem);
	return matches;
}

char *pmu_format(const struct pmu *pmu, const char *term)
{
	return *term && *term != '.' ? read_line("%s/format/%s", pmu->path, term) : NULL;
}

const struct vendor_table *pmu_vendor_table(const struct pmu *pmu)
{
	static struct vendor_table tables[MAX_CORE_PMUS], none;
	struct vendor_table *table = pmu->core ? &tables[pmu - pmus] : &none;

	if (pmu->core && !table->cpu_id)
		*table = read_vendor_table(pmu->cpus ? perf_cpu_map__cpu(pmu->cpus, 0).cpu : 0);
	return table;
}

static bool is_for(const struct vendor_event *event, const struct pmu *pmu)
{
	return !*event->pmu || !strcmp(event->pmu, pmu->name);
}

/* Returns what follows the number. */
static const char *read_scale(const char *text, double *scale)
{
	char *end;
	double value = strtod(text, &end);

	if (isfinite(value) && value > 0)
		*scale = value;
	return end;
}

struct search {
	const char *name, *found;
};

static void compare_name(void *context, const char *name)
{
	struct search *search = context;

	if (!strcasecmp(name, search->name))
		search->found = format_string("%s", name);
}

static void read_sysfs_alias(const struct pmu *pmu, const char *name, struct alias *alias)
{
	char *directory = format_string("%s/events", pmu->path);
	struct search search = { .name = name };

	list_directory(directory, compare_name, &search);
	if (search.found) {
		alias->terms = read_line("%s/%s", directory, search.found);
		alias->unit = read_line("%s/%s.unit", directory, search.found) ?: "";
		read_scale(read_line("%s/%s.scale", directory, search.found) ?: "", &alias->scale);
	}
	free(directory);
}

bool pmu_find_alias(const struct pmu *pmu, const char *name, struct alias *alias)
{
	const struct vendor_table *table = pmu_vendor_table(pmu);

	*alias = (struct alias){ .scale = 1, .unit = "" };
	read_sysfs_alias(pmu, name, alias);

	for (int i = 0; i < table->count; i++) {
		const struct vendor_event *event = &table->events[i];

		if (!is_for(event, pmu) || strcasecmp(name, event->name))
			continue;
		alias->terms = event->terms;
		if (*event->scale)
			alias->unit = read_scale(event->scale, &alias->scale);
		break;
	}
	return alias->terms;
}

void pmu_list_aliases(const struct pmu *pmu, void (*take)(void *context, const char *name),
		      void *context)
{
	const struct vendor_table *table = pmu_vendor_table(pmu);

	list_directory(format_string("%s/events", pmu->path), take, context);
	for (int i = 0; i < table->count; i++) {
		if (is_for(&table->events[i], pmu))
			take(context, table->events[i].name);
	}
}

void pmu_list_terms(const struct pmu *pmu, void (*take)(void *context, const char *name),
		    void *context)
{
	list_directory(format_string("%s/format", pmu->path), take, context);
}
