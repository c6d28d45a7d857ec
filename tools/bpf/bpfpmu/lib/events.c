// SPDX-License-Identifier: GPL-2.0
/* Events, as perf spells them.  See events.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arch.h"
#include "lib/events.h"
#include "lib/files.h"
#include "lib/near.h"
#include "lib/text.h"

static const struct {
	const char *name;
	__u32 type;
	__u64 config;
} generic[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS },
	{ "cgroup-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES },
};

/* In the order of perf_hw_cache_id, perf_hw_cache_op_id and its result id. */
static const char * const caches[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

static const char * const cache_ops[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static struct perf_event_attr *add_variant(struct event *event, __u32 type, __u64 config,
					   struct perf_cpu_map *cpus)
{
	struct variant *variant = &event->variants[event->nr_variants++];

	variant->cpus = cpus;
	variant->attr = (struct perf_event_attr){
		.size = sizeof(variant->attr), .type = type, .config = config,
	};
	return &variant->attr;
}

/* An event of the cores, for each of their PMUs if they are not all alike. */
static void add_core_event(struct event *event, __u32 type, __u64 config)
{
	int count;
	const struct pmu *pmus = core_pmus(&count);

	if (count < 2) {
		add_variant(event, type, config, NULL);
		return;
	}
	for (int i = 0; i < count; i++) {
		if (type == PERF_TYPE_RAW)
			add_variant(event, pmus[i].type, config, pmus[i].cpus);
		else
			add_variant(event, type,
				    config | (__u64)pmus[i].type << PERF_PMU_TYPE_SHIFT,
				    pmus[i].cpus);
	}
}

static bool parse_generic(struct event *event, const char *name, struct near_matches *near)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic); i++) {
		near_consider(near, generic[i].name);
		if (strcasecmp(name, generic[i].name))
			continue;
		if (generic[i].type == PERF_TYPE_HARDWARE)
			add_core_event(event, generic[i].type, generic[i].config);
		else
			add_variant(event, generic[i].type, generic[i].config, NULL);
		return true;
	}
	return false;
}

static bool parse_cache(struct event *event, const char *name, struct near_matches *near)
{
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t i = 0; i < 2 * ARRAY_SIZE(cache_ops); i++) {
			char full[64];

			snprintf(full, sizeof(full), "%s-%s", caches[cache],
				 cache_ops[i / 2][i % 2]);
			near_consider(near, full);
			if (!strcasecmp(name, full)) {
				add_core_event(event, PERF_TYPE_HW_CACHE,
					       cache | i / 2 << 8 | i % 2 << 16);
				return true;
			}
		}
	}
	return false;
}

static bool parse_raw(struct event *event, const char *name)
{
	__u64 config;

	if (name[0] != 'r' ||
	    !parse_number(strncmp(name, "r0x", 3) ? format_string("0x%s", name + 1) : name + 1,
			  &config))
		return false;

	add_core_event(event, PERF_TYPE_RAW, config);
	return true;
}

/* A name in the "events" directory of the cores' PMUs.  Adds no variant if it is none. */
static struct error *parse_alias(struct event *event, const char *name)
{
	struct error *err = NULL;
	int count;
	const struct pmu *pmus = core_pmus(&count);

	for (const struct pmu *pmu = pmus; pmu < pmus + count && !err; pmu++) {
		if (pmu_has_alias(pmu, name))
			err = pmu_apply_terms(pmu, name,
					      add_variant(event, pmu->type, 0, pmu->cpus), NULL);
	}
	return err;
}

static bool parse_tracepoint(struct event *event, const char *system, const char *name)
{
	char *text = read_line("%s/events/%s/%s/id", tracefs__mountpoint() ?: "", system, name);
	__u64 id;

	if (!text || !parse_number(text, &id))
		return false;

	add_variant(event, PERF_TYPE_TRACEPOINT, id, NULL);
	return true;
}

static struct error *apply_modifiers(struct event *event, const char *letters)
{
	bool user = strchr(letters, 'u'), kernel = strchr(letters, 'k'), hv = strchr(letters, 'h');
	bool guest = strchr(letters, 'G'), host = strchr(letters, 'H');
	size_t known = strspn(letters, "ukhGHD");

	if (letters[known])
		return usage_error("the event '%s' has the modifier '%c'\n"
				   "Only u, k, h, G, H and D apply.", event->name, letters[known]);

	for (int i = 0; i < event->nr_variants; i++) {
		struct perf_event_attr *attr = &event->variants[i].attr;

		if (user || kernel || hv) {
			attr->exclude_user = !user;
			attr->exclude_kernel = !kernel;
			attr->exclude_hv = !hv;
		}
		/* perf leaves guests out, but forgets to with some modifiers. */
		attr->exclude_host = guest && !host;
		attr->exclude_guest = !guest && (host || user || !*letters);
		attr->pinned = !!strchr(letters, 'D');
	}
	return NULL;
}

static struct error *parse_pmu_event(struct event *event, char *text)
{
	const char *name = strsep(&text, "/"), *terms = strsep(&text, "/");
	struct pmu pmu;
	struct error *err = find_pmu(name, &pmu);

	if (err)
		return err;
	if (!text)
		return usage_error("the event '%s' lacks its closing slash", event->name);

	err = pmu_apply_terms(&pmu, terms, add_variant(event, pmu.type, 0, pmu.cpus), &event->name);
	return err ?: apply_modifiers(event, text + (*text == ':'));
}

static struct error *parse_named_event(struct event *event, char *text)
{
	const char *name = strsep(&text, ":");
	struct near_matches near = { .word = name };
	struct error *err = NULL;

	if (!parse_generic(event, name, &near) && !parse_cache(event, name, &near) &&
	    !parse_raw(event, name))
		err = parse_alias(event, name);
	if (!event->nr_variants && !(text && parse_tracepoint(event, name, strsep(&text, ":"))))
		return usage_error("there is no event '%s'%s\n"
				   "Use a generic name from \"perf list\", rNNNN, or PMU/TERMS/.",
				   event->name, near_list(&near));

	return err ?: apply_modifiers(event, text ?: "");
}

/* Cut at the first comma that is not among a PMU's terms. */
static char *next_event(char **rest)
{
	char *start = *rest, *end;
	bool in_terms = false;

	for (end = start; *end && (in_terms || *end != ','); end++)
		in_terms ^= *end == '/';

	*rest = *end ? end + 1 : NULL;
	*end = '\0';

	/* All events count all the time, so a group's braces change nothing. */
	while (end > start && strchr(" }", end[-1]))
		*--end = '\0';
	return start + strspn(start, " {");
}

struct error *parse_events(const char *text, struct event_list *list)
{
	char *rest = format_string("%s", text);
	struct error *err = NULL;

	*list = (struct event_list){};
	while (rest && !err) {
		char *one = next_event(&rest);
		struct event *event;

		if (!*one)
			return usage_error("there is an empty event in '%s'", text);

		list->events = grow(list->events, list->count, sizeof(*event));
		event = &list->events[list->count++];
		*event = (struct event){ format_string("%s", one), .scale = 1, .unit = "" };
		if (strchr(one, '/'))
			err = parse_pmu_event(event, one);
		else
			err = parse_named_event(event, one);
	}
	return err;
}

struct error *refuse_repeated_events(const struct event_list *list)
{
	for (int i = 0; i < list->count; i++) {
		for (int j = 0; j < i; j++) {
			if (!strcmp(list->events[i].name, list->events[j].name))
				return usage_error("the event %s is given twice",
						   list->events[i].name);
		}
	}
	return NULL;
}

const struct perf_event_attr *event_on_cpu(const struct event *event, int cpu)
{
	for (int i = 0; i < event->nr_variants; i++) {
		if (cpu_is_in(event->variants[i].cpus, cpu))
			return &event->variants[i].attr;
	}
	return NULL;
}

bool event_is(const struct event *event, __u64 config)
{
	const struct perf_event_attr *attr = &event->variants[0].attr;

	return attr->type == PERF_TYPE_HARDWARE && (attr->config & PERF_HW_EVENT_MASK) == config;
}

static bool is_x86_code(const struct event *event, __u64 code)
{
	const struct perf_event_attr *attr = &event->variants[0].attr;

	return ON_X86 && attr->type == PERF_TYPE_RAW && (attr->config & ~0x100ULL) == code;
}

bool event_is_instructions(const struct event *event)
{
	return event_is(event, PERF_COUNT_HW_INSTRUCTIONS) || is_x86_code(event, 0xc0);
}

bool event_always_counts(const struct event *event)
{
	const struct perf_event_attr *attr = &event->variants[0].attr;

	return (event_is(event, PERF_COUNT_HW_CPU_CYCLES) || event_is_instructions(event)) &&
	       !attr->exclude_host && !(attr->exclude_user && attr->exclude_kernel);
}
