// SPDX-License-Identifier: GPL-2.0
/* Adding failures up by their causes.  See causes.h. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/messages.h"
#include "lib/halves.h"
#include "why/causes.h"

/* A half is emptied early, as a slot is harder to find in one that is crowded. */
#define ENOUGH_SLOTS	(NR_SLOTS / 8)

/* What is known of a slot. */
static struct arrival {
	struct trace trace;		/* while its calls are coming */
	int nr_calls;
	struct cause *cause;
	bool unrecorded;
} arrivals[2 * NR_SLOTS];

static struct why_shared *shared;
static struct ring_buffer *ring;
static bool only_list, modules_checked;
static int slots_in_use;

static struct cause **known;
static int nr_known;
static struct causes sums;
static bool sums_taken;

bool same_calls(const struct chain *a, const struct chain *b)
{
	for (int i = 0; i < a->nr_links && a->nr_links == b->nr_links; i++) {
		const struct link *x = &a->links[i], *y = &b->links[i];

		if (x->function->start != y->function->start || x->call != y->call ||
		    x->result.number != y->result.number || x->certain != y->certain)
			return false;
	}
	return a->nr_links == b->nr_links;
}

static bool same_cause(const struct cause *a, const struct cause *b)
{
	const struct chain *x = &a->chain, *y = &b->chain;

	if (x->doubt == DOUBT_FILTER && memcmp(x->path, y->path, sizeof(x->path)))
		return false;

	return a->failure.root == b->failure.root && x->decided == y->decided &&
	       x->doubt == y->doubt && same_calls(x, y) &&
	       x->nr_candidates == y->nr_candidates && x->no_others == y->no_others &&
	       !memcmp(x->candidates, y->candidates, x->nr_candidates * sizeof(*x->candidates));
}

static struct cause *cause_of(const struct trace *trace)
{
	struct cause *cause = xalloc(1, sizeof(*cause)), *old;

	cause->failure = trace->failure;
	(only_list ? list_branches : find_chain)(trace, &cause->chain);

	for (int i = 0; i < nr_known; i++) {
		old = known[i];
		if (!same_cause(old, cause))
			continue;

		/* An interrupt can have spoilt the first one's path. */
		if (cause->chain.whole && !old->chain.whole) {
			memcpy(old->chain.path, cause->chain.path, sizeof(old->chain.path));
			old->chain.path_length = cause->chain.path_length;
			old->chain.whole = true;
		}
		free(cause);
		return old;
	}

	known = grow(known, nr_known, sizeof(cause));
	return known[nr_known++] = cause;
}

/* The names of one that has gone are kept, until another may have taken its place. */
static void check_modules(void)
{
	static char *before;
	FILE *file = fopen("/proc/modules", "re");
	char *now = format_string("%s", ""), *longer, name[64], entry[128];
	bool any_new = false;
	__u64 address;

	while (file && fscanf(file, "%63s %*s %*s %*s %*s %llx%*[^\n]", name, &address) == 2) {
		snprintf(entry, sizeof(entry), " %s@%llx ", name, address);
		any_new |= before && !strstr(before, entry);
		longer = format_string("%s%s", now, entry);
		free(now);
		now = longer;
	}
	if (file)
		fclose(file);

	free(before);
	before = now;
	if (any_new) {
		or_die(ksyms_reload());
		forget_module_code();
	}
}

static int receive(void *unused __maybe_unused, void *data, size_t size)
{
	struct arrival *arrival = &arrivals[*(__u32 *)data % ARRAY_SIZE(arrivals)];
	struct trace *trace = &arrival->trace;
	struct call *call;

	if (size == sizeof(trace->failure)) {
		memcpy(&trace->failure, data, size);
		trace->calls = xalloc(trace->failure.nr_calls, sizeof(*trace->calls));
		slots_in_use++;
		return 0;
	}

	call = memcpy(&trace->calls[arrival->nr_calls++], data, sizeof(*call));
	if (trace->failure.coarse) {
		call->way_in.count = 0;
		call->way_out.count = 0;
	}
	if (arrival->nr_calls < trace->failure.nr_calls)
		return 0;

	if (!modules_checked)
		check_modules();
	modules_checked = true;
	arrival->cause = cause_of(trace);
	arrival->unrecorded = trace->calls->flags & CALL_UNRECORDED;
	free(trace->calls);
	trace->calls = NULL;

	/* The ring may never be empty, and the session has its signals and its clock to see to. */
	return slots_in_use > ENOUGH_SLOTS ? -EAGAIN : 0;
}

void open_causes(const struct why_programs *programs, bool filtered)
{
	shared = programs->shared;
	only_list = filtered;
	ring = ring_buffer__new(programs->ring, receive, NULL, NULL);
	check_load(ring ? 0 : -errno);
	check_modules();
}

/* Those that are still of use have a slot in the half that is being filled. */
static void forget_reported(void)
{
	int kept = 0;

	if (!sums_taken)
		return;

	for (int i = 0; i < nr_known; i++)
		known[i]->count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(arrivals); i++) {
		if (arrivals[i].cause)
			arrivals[i].cause->count = 1;
	}
	for (int i = 0; i < nr_known; i++) {
		if (!known[i]->count) {
			free(known[i]);
			continue;
		}
		known[i]->count = 0;
		known[kept++] = known[i];
	}

	nr_known = kept;
	free(sums.at);
	memset(&sums, 0, sizeof(sums));
	sums_taken = false;
}

static bool has_all_arrived(const struct why_half *half, const struct arrival *arrival)
{
	for (int i = 0; i < NR_SLOTS; i++) {
		if (half->slots[i].count && !arrival[i].cause)
			return false;
	}
	return true;
}

static void empty_half(void)
{
	__u32 number = swap_halves((__u32 *[]){ &shared->half }, 1);
	struct arrival *arrival = &arrivals[number * NR_SLOTS];
	struct why_half *half = &shared->halves[number];

	/* The other half has a limit too, so this ends. */
	do {
		slots_in_use = 0;
	} while (ring_buffer__consume(ring) == -EAGAIN && !has_all_arrived(half, arrival));

	for (const struct slot *slot = half->slots; slot < half->slots + NR_SLOTS;
	     slot++, arrival++) {
		if (arrival->cause)
			arrival->cause->count += slot->count;
		else
			sums.roots[slot->root].untraced += slot->count;
		if (arrival->unrecorded)
			sums.unrecorded[slot->root] += slot->count;
		if (slot->count) {
			free(arrival->trace.calls);
			memset(arrival, 0, sizeof(*arrival));
		}
	}
	for (int i = 0; i < MAX_ROOTS; i++) {
		sums.roots[i].calls += half->roots[i].calls;
		sums.roots[i].untraced += half->roots[i].untraced;
	}
	memset(half, 0, sizeof(*half));
}

void drain_traces(void)
{
	forget_reported();
	modules_checked = false;
	ring_buffer__consume(ring);
	if (slots_in_use > ENOUGH_SLOTS)
		empty_half();
}

struct causes *take_causes(void)
{
	forget_reported();
	modules_checked = false;
	empty_half();

	for (int i = 0; i < nr_known; i++) {
		if (!known[i]->count)
			continue;
		sums.at = grow(sums.at, sums.count, sizeof(*sums.at));
		sums.at[sums.count++] = known[i];
	}
	sums_taken = true;
	return &sums;
}
