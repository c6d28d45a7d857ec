/* SPDX-License-Identifier: GPL-2.0 */
/* Events, as perf spells them. */
#ifndef BPFPMU_LIB_EVENTS_H
#define BPFPMU_LIB_EVENTS_H

#include "lib/generic.h"
#include "lib/pmus.h"
#include "lib/tracepoints.h"

struct event {
	const char *name;
	/* A count times @scale is in @unit: 1 and "" for most events. */
	double scale;
	const char *unit;
	/* One for each PMU that counts it, so more than one on a hybrid CPU. */
	struct variant {
		struct perf_event_attr attr;
		struct perf_cpu_map *cpus;	/* NULL for all */
	} variants[MAX_CORE_PMUS];
	int nr_variants;
	bool narrowed;		/* the term cpu= has chosen its CPUs */

	/* Those in one pair of braces are neighbours in their list, and have one group. */
	const struct group {
		const char *text;
		bool weak;	/* its events may be counted apart, if they do not fit together */
	} *group;

	/* Each is NULL if the event is of another kind. */
	const struct generic_event *generic;
	const struct tracepoint *tracepoint;
};

struct event_list {
	struct event *events;
	int count;
};

/* A mistake in @text is a usage error. */
__checked struct error *parse_events(const char *text, struct event_list *list);

/*
 * Results are keyed by name.  An event that is in several groups gets "#2" and so on after its
 * name; any other repeat is a usage error.
 */
__checked struct error *refuse_repeated_events(const struct event_list *list);

/* How many events, from @first on, make up its group.  1 if it is in none. */
int group_size(const struct event_list *list, int first);

/* How @cpu counts the event, or NULL if it does not. */
const struct perf_event_attr *event_on_cpu(const struct event *event, int cpu);

/* Do the same CPUs have both? */
bool events_cover_alike(const struct event *a, const struct event *b);

/* Is it the generic hardware event PERF_COUNT_HW_* @config? */
bool event_is(const struct event *event, __u64 config);

/* Is it "instructions", by that name or by x86's code? */
bool event_is_instructions(const struct event *event);

/* Is it cpu-clock or task-clock? */
bool event_is_time(const struct event *event);

/* Must any running thread advance it? */
bool event_always_counts(const struct event *event);

#endif /* BPFPMU_LIB_EVENTS_H */
