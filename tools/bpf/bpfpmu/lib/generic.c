// SPDX-License-Identifier: GPL-2.0
/* The generic events.  See generic.h. */
#include <stdlib.h>
#include <string.h>

#include "lib/generic.h"

#define HARDWARE(id)	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define SOFTWARE(id)	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id }

static const struct {
	const char *names[2];
	struct generic_event event;
} named[] = {
	{ { "cycles", "cpu-cycles" }, HARDWARE(CPU_CYCLES) },
	{ { "instructions" }, HARDWARE(INSTRUCTIONS) },
	{ { "cache-references" }, HARDWARE(CACHE_REFERENCES) },
	{ { "cache-misses" }, HARDWARE(CACHE_MISSES) },
	{ { "branches", "branch-instructions" }, HARDWARE(BRANCH_INSTRUCTIONS) },
	{ { "branch-misses" }, HARDWARE(BRANCH_MISSES) },
	{ { "bus-cycles" }, HARDWARE(BUS_CYCLES) },
	{ { "ref-cycles" }, HARDWARE(REF_CPU_CYCLES) },
	{ { "stalled-cycles-frontend", "idle-cycles-frontend" },
	  HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ { "stalled-cycles-backend", "idle-cycles-backend" }, HARDWARE(STALLED_CYCLES_BACKEND) },
	{ { "cpu-clock" }, SOFTWARE(CPU_CLOCK) },
	{ { "task-clock" }, SOFTWARE(TASK_CLOCK) },
	{ { "page-faults", "faults" }, SOFTWARE(PAGE_FAULTS) },
	{ { "minor-faults" }, SOFTWARE(PAGE_FAULTS_MIN) },
	{ { "major-faults" }, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ { "context-switches", "cs" }, SOFTWARE(CONTEXT_SWITCHES) },
	{ { "cpu-migrations", "migrations" }, SOFTWARE(CPU_MIGRATIONS) },
	{ { "alignment-faults" }, SOFTWARE(ALIGNMENT_FAULTS) },
	{ { "emulation-faults" }, SOFTWARE(EMULATION_FAULTS) },
	{ { "cgroup-switches" }, SOFTWARE(CGROUP_SWITCHES) },
	{ { "dummy" }, SOFTWARE(DUMMY) },
	{ { "bpf-output" }, SOFTWARE(BPF_OUTPUT) },
};

/* A cache event is CACHE[-OPERATION][-RESULT].  The first spelling of each is the usual one. */
struct word {
	const char *spellings[5];
};

static const struct word caches[] = {
	[PERF_COUNT_HW_CACHE_L1D]	= { { "L1-dcache", "L1-data", "l1-d", "l1d" } },
	[PERF_COUNT_HW_CACHE_L1I]	= { { "L1-icache", "L1-instruction", "l1-i", "l1i" } },
	[PERF_COUNT_HW_CACHE_LL]	= { { "LLC", "L2" } },
	[PERF_COUNT_HW_CACHE_DTLB]	= { { "dTLB", "Data-TLB", "d-tlb" } },
	[PERF_COUNT_HW_CACHE_ITLB]	= { { "iTLB", "Instruction-TLB", "i-tlb" } },
	[PERF_COUNT_HW_CACHE_BPU]	= { { "branch", "branches", "bpu", "btb", "bpc" } },
	[PERF_COUNT_HW_CACHE_NODE]	= { { "node" } },
};

static const struct word operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ]	  = { { "load", "loads", "read" } },
	[PERF_COUNT_HW_CACHE_OP_WRITE]	  = { { "store", "stores", "write" } },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { { "prefetch", "prefetches", "speculative-load",
						"speculative-read" } },
};

static const struct word results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS]	= { { "refs", "Reference", "ops", "access" } },
	[PERF_COUNT_HW_CACHE_RESULT_MISS]	= { { "misses", "miss" } },
};

/* Nothing stores to a cache of instructions, and only one of those is prefetched. */
static bool cache_has(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* If *@text starts with a dash and one of @words, step over those and return which.  Or -1. */
static int take_word(const char **text, const struct word *words, int count)
{
	for (int i = 0; i < count && **text == '-'; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(words->spellings); j++) {
			const char *word = words[i].spellings[j], *start = *text + 1;
			size_t length = word ? strlen(word) : 0;

			if (word && !strncasecmp(start, word, length) &&
			    (!start[length] || start[length] == '-')) {
				*text = start + length;
				return i;
			}
		}
	}
	return -1;
}

static const struct generic_event *find_cache_event(const char *name)
{
	const char *rest = format_string("-%s", name);
	int cache = take_word(&rest, caches, ARRAY_SIZE(caches));
	int operation = take_word(&rest, operations, ARRAY_SIZE(operations));
	int result = take_word(&rest, results, ARRAY_SIZE(results));
	struct generic_event *event;

	/* Linux 6.12's perf takes these two in either order. */
	if (operation < 0)
		operation = take_word(&rest, operations, ARRAY_SIZE(operations));
	if (operation < 0)
		operation = PERF_COUNT_HW_CACHE_OP_READ;
	if (result < 0)
		result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;
	if (cache < 0 || *rest || !cache_has(cache, operation))
		return NULL;

	event = xalloc(1, sizeof(*event));
	event->type = PERF_TYPE_HW_CACHE;
	event->config = cache | operation << 8 | result << 16;
	return event;
}

const struct generic_event *find_generic(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		if (!strcasecmp(name, named[i].names[0]) ||
		    (named[i].names[1] && !strcasecmp(name, named[i].names[1])))
			return &named[i].event;
	}
	return find_cache_event(name);
}

void list_generic(void (*take)(void *context, const char *name), void *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		take(context, named[i].names[0]);
		if (named[i].names[1])
			take(context, named[i].names[1]);
	}

	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t op = 0; op < ARRAY_SIZE(operations); op++) {
			const char *start = caches[cache].spellings[0];
			const char * const *words = operations[op].spellings;

			if (!cache_has(cache, op))
				continue;
			take(context, format_string("%s-%s", start, words[1]));
			take(context, format_string("%s-%s-misses", start, words[0]));
		}
	}
}
