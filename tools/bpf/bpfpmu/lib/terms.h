/* SPDX-License-Identifier: GPL-2.0 */
/* The terms between an event's slashes, as in cpu/event=0x3c,edge,name=wakes/. */
#ifndef BPFPMU_LIB_TERMS_H
#define BPFPMU_LIB_TERMS_H

#include "lib/generic.h"
#include "lib/pmus.h"

/* What an event's terms come to, on one PMU. */
struct terms {
	struct perf_event_attr attr;
	struct perf_cpu_map *cpus;		/* those of cpu= */
	const char *name;			/* that of name= */
	double scale;
	const char *unit;
	const struct generic_event *generic;	/* what it counts, if it is one of those */
};

/* Before any term: this event, with no scale. */
struct terms plain_terms(__u32 type, __u64 config);

/* The same for a generic event.  @pmu says which kind of core, or is NULL if all are alike. */
struct terms generic_terms(const struct generic_event *generic, const struct pmu *pmu);

/* Without a @pmu, only the terms that every event takes.  @text can be NULL. */
__checked struct error *apply_terms(struct terms *terms, const struct pmu *pmu, const char *text);

/* rNNNN, or r0xNNNN. */
bool parse_raw_code(const char *text, __u64 *code);

#endif /* BPFPMU_LIB_TERMS_H */
