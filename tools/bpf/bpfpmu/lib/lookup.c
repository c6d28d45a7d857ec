// SPDX-License-Identifier: GPL-2.0
/* Finding what an event's name stands for.  See lookup.h. */
#include <stdlib.h>
#include <string.h>
#include <linux/hw_breakpoint.h>

#include "lib/arch.h"
#include "lib/lookup.h"
#include "lib/near.h"
#include "lib/terms.h"
#include "lib/text.h"

#define LIST_REMEDY	"\"bpfpmu check --list-events\" has the names."

static struct event *new_event(struct event_list *list)
{
	list->events = grow(list->events, list->count, sizeof(*list->events));
	return &list->events[list->count++];
}

/* Returns NULL if no CPU is in both.  @a can be NULL for all. */
static struct perf_cpu_map *common_cpus(const struct perf_cpu_map *a, const struct perf_cpu_map *b)
{
	const char *list = NULL;

	for (int i = 0, count = perf_cpu_map__nr(b); i < count; i++) {
		int cpu = perf_cpu_map__cpu(b, i).cpu;

		if (cpu_is_in(a, cpu))
			list = format_string("%s%s%d", list ?: "", list ? "," : "", cpu);
	}
	return list ? perf_cpu_map__new(list) : NULL;
}

/* Apply @text to @terms, and let that be how @event is counted on @cpus. */
static struct error *add_variant(struct event *event, struct terms terms, const struct pmu *pmu,
				 const char *text, struct perf_cpu_map *cpus)
{
	struct error *err = apply_terms(&terms, pmu, text);

	if (err)
		return err;
	if (terms.cpus) {
		cpus = common_cpus(cpus, terms.cpus);
		if (!cpus)
			return NULL;
	}
	if (event->nr_variants && (event->scale != terms.scale || strcmp(event->unit, terms.unit)))
		return usage_error("%s has another scale or unit for '%s' than the other cores\n"
				   "Name each PMU, as in %s/%s/.", pmu->name, text, pmu->name,
				   text);

	event->name = terms.name ?: event->name;
	event->scale = terms.scale;
	event->unit = terms.unit;
	event->generic = terms.generic;
	event->narrowed = terms.cpus;
	event->variants[event->nr_variants++] = (struct variant){ terms.attr, cpus };
	return NULL;
}

/* Only the kinds of core count for different CPUs, so only their counts can be added up. */
static struct error *add_on_pmu(struct event *event, const struct pmu *pmu, const char *terms)
{
	if (pmu->uncore)
		return usage_error("the PMU %s counts for several CPUs together, %s\n%s", pmu->name,
				   "so no call can be charged", "Use an event of the cores.");
	if (event->nr_variants && !pmu->core)
		return usage_error("several PMUs would count '%s' on the same CPUs\n"
				   "Name one, as in %s/%s/.", terms, pmu->name, terms);

	return add_variant(event, plain_terms(pmu->type, 0), pmu, terms, pmu->cpus);
}

/* A generic event, or for NULL the raw @code: on each kind of core, if they differ. */
static struct error *add_on_cores(struct event *event, const struct generic_event *generic,
				  __u64 code, const char *terms)
{
	struct error *err = NULL;
	int count;
	const struct pmu *pmus = core_pmus(&count);

	if (count < 2 || (generic && generic->type == PERF_TYPE_SOFTWARE))
		return add_variant(event, generic ? generic_terms(generic, NULL) :
						    plain_terms(PERF_TYPE_RAW, code),
				   NULL, terms, NULL);

	for (const struct pmu *pmu = pmus; pmu < pmus + count && !err; pmu++)
		err = add_variant(event, generic ? generic_terms(generic, pmu) :
						   plain_terms(pmu->type, code),
				  NULL, terms, pmu->cpus);
	return err;
}

/* The cores' PMUs that have the event, or else the other PMUs that do.  Returns how many. */
static int find_alias(const char *name, const struct pmu *found[static MAX_CORE_PMUS])
{
	struct alias alias;
	int count, matches = 0;
	const struct pmu *pmus = all_pmus(&count);

	for (int i = 0; i < count && matches < MAX_CORE_PMUS; i++) {
		if (matches && found[0]->core && !pmus[i].core)
			break;
		if (pmu_find_alias(&pmus[i], name, &alias))
			found[matches++] = &pmus[i];
	}
	return matches;
}

/* A PMU of just that name, or else those that match it.  Returns how many. */
static int find_pmus(const char *name, const struct pmu *found[static MAX_CORE_PMUS])
{
	int count, matches = 0;
	const struct pmu *pmus = all_pmus(&count);

	for (int i = 0; i < count; i++) {
		if (!strcmp(name, pmus[i].name)) {
			found[0] = &pmus[i];
			return 1;
		}
		if (matches < MAX_CORE_PMUS && pmu_matches(&pmus[i], name))
			found[matches++] = &pmus[i];
	}
	return matches;
}

bool is_event_name(const char *name)
{
	const struct pmu *pmus[MAX_CORE_PMUS];
	__u64 code;

	return find_generic(name) || parse_raw_code(name, &code) || find_alias(name, pmus);
}

void list_event_names(void (*take)(void *context, const char *name), void *context)
{
	int count;
	const struct pmu *pmus = all_pmus(&count);

	list_generic(take, context);
	for (int i = 0; i < count; i++) {
		if (!pmus[i].uncore)
			pmu_list_aliases(&pmus[i], take, context);
	}
}

static void consider(void *context, const char *name)
{
	near_consider(context, name);
}

static struct error *no_such_event(const char *name, bool has_terms)
{
	struct near_matches near = { .word = name };
	const char *remedy = LIST_REMEDY "  Or give rNNNN, or PMU/TERMS/.";
	int count, nr_cores;
	const struct pmu *pmus = all_pmus(&count);

	core_pmus(&nr_cores);
	for (int i = 0; has_terms && i < count; i++)
		near_consider(&near, pmus[i].name);
	list_event_names(consider, &near);

	if (!strcmp(name, "duration_time") || !strcmp(name, "user_time") ||
	    !strcmp(name, "system_time"))
		remedy = "perf measures that itself, without a counter.  Try task-clock.";
	else if (!strncasecmp(name, "unc_", 4))
		remedy = "Uncore events count for several CPUs together.  Use perf stat -a.";
	else if (!nr_cores)
		remedy = "The cores have no PMU; \"bpfpmu check\" says more.";
	else if (has_terms)
		remedy = format_string("See %s.  The cores have one called %s.", pmu_root(),
				       pmus->name);
	else if (!pmu_vendor_table(pmus)->model)
		remedy = format_string("This build has no vendor's events for the CPU %s.\n%s",
				       pmu_vendor_table(pmus)->cpu_id, remedy);

	return usage_error("there is no %s '%s'%s\n%s", has_terms ? "PMU or event" : "event", name,
			   near_list(&near), remedy);
}

static struct error *add_on_pmus(struct event *event, const struct pmu **pmus, int count,
				 const char *terms)
{
	struct error *err = NULL;

	for (int i = 0; i < count && !err; i++)
		err = add_on_pmu(event, pmus[i], terms);
	return err;
}

/* In perf's order: a PMU, if there are terms for it; then an event. */
static struct error *add_named(struct event *event, const char *name, const char *terms)
{
	const struct generic_event *generic = find_generic(name);
	const struct pmu *pmus[MAX_CORE_PMUS];
	int count = terms ? find_pmus(name, pmus) : 0;
	struct error *err = NULL;
	__u64 code = 0;

	if (count)
		return add_on_pmus(event, pmus, count, terms);

	if (generic || parse_raw_code(name, &code)) {
		err = add_on_cores(event, generic, code, terms);
		if (!err)
			return NULL;
	}

	/* This is also for branches/cmask=2/, which only the PMU's own event can be. */
	count = find_alias(name, pmus);
	if (!count)
		return err ?: no_such_event(name, terms);
	return add_on_pmus(event, pmus, count,
			   terms && *terms ? format_string("%s,%s", name, terms) : name);
}

/* @text is ADDRESS[/LENGTH][:ACCESS]. */
static struct error *add_breakpoint(struct event *event, const char *text, const char *terms)
{
	char *access = format_string("%s", text), *length = strsep(&access, ":");
	const char *address = strsep(&length, "/");
	struct terms point = plain_terms(PERF_TYPE_BREAKPOINT, 0);
	struct perf_event_attr *attr = &point.attr;

	access = access ?: "rw";
	attr->bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
			(strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
			(strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
	/* An instruction's is a long on x86, and four bytes on arm64. */
	attr->bp_len = ON_X86 && attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : 4;
	if (!parse_number(address, &attr->bp_addr) || !*access || access[strspn(access, "rwx")] ||
	    (length && !parse_number(length, &attr->bp_len)))
		return usage_error("'mem:%s' is not mem:ADDRESS[/LENGTH][:rwx]", text);

	return add_variant(event, point, NULL, terms, NULL);
}

static struct error *add_tracepoints(struct event_list *list, const char *system, const char *name,
				     const char *terms)
{
	struct tracepoint *found = NULL;
	int count = 0;
	struct error *err = find_tracepoints(system, name, &found, &count);

	for (int i = 0; i < count && !err; i++) {
		struct event *event = new_event(list);

		event->tracepoint = &found[i];
		err = add_variant(event, plain_terms(PERF_TYPE_TRACEPOINT, found[i].id), NULL,
				  terms, NULL);
	}
	return err;
}

/* TYPE:CONFIG. */
static struct error *add_numeric(struct event *event, __u64 type, __u64 config, const char *terms)
{
	int count;
	const struct pmu *pmus = all_pmus(&count);

	for (int i = 0; i < count; i++) {
		if (pmus[i].type == type && pmus[i].uncore)
			return add_on_pmu(event, &pmus[i], terms);
		if (pmus[i].type == type)
			return add_variant(event, plain_terms(type, config), NULL, terms,
					   pmus[i].cpus);
	}
	if (type != (__u32)type)
		return usage_error("there is no PMU of type %llu\nSee %s.", type, pmu_root());
	return add_variant(event, plain_terms(type, config), NULL, terms, NULL);
}

struct error *look_up_event(const char *name, const char *terms, struct event_list *list)
{
	char *second = format_string("%s", name), *first = strsep(&second, ":");
	struct error *err;
	__u64 type, config;

	if (!second)
		err = add_named(new_event(list), name, terms);
	else if (!strcmp(first, "mem"))
		err = add_breakpoint(new_event(list), second, terms);
	else if (parse_number(first, &type) && parse_number(second, &config))
		err = add_numeric(new_event(list), type, config, terms);
	else
		err = add_tracepoints(list, first, second, terms);

	if (!err && !list->events[list->count - 1].nr_variants)
		return usage_error("no CPU of the term 'cpu' has the event '%s'", name);
	return err;
}
