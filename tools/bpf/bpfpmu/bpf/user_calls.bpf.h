/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measuring calls of user functions.
 *
 * probe/calls.bpf.h says when a call begins and ends, and so how many there are.  The task's
 * stack only adds their events.  A call that is not on it when it ends is unmeasured.
 *
 * At each hit the clock is read first, and at the end set back to that reading and then by
 * what the rest of a hit costs.  So the clock runs as if there were no probes.
 */
#ifndef BPFPMU_BPF_USER_CALLS_BPF_H
#define BPFPMU_BPF_USER_CALLS_BPF_H

#include "bpf/stack.bpf.h"

#include <probe/calls.bpf.h>

/* By the kind of core, and then enum probe_step. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct hit_cost);
} hit_costs SEC(".maps");

static __always_inline bool is_call_of(const struct call *call, const struct probe_event *event)
{
	return call->sp == (__u64)event->frame.position && call->row == event->row &&
	       call->goroutine == event->frame.goroutine && call->link == event->link;
}

/* Does a new call prove that @call was left, by longjmp or by a return that was missed? */
static __always_inline bool is_left(const struct call *call, const struct probe_event *event)
{
	if (!(call->flags & CALL_IN_USER_SPACE) || call->row == NO_ROW)
		return true;

	return call->goroutine == event->frame.goroutine &&
	       ((__s64)call->sp < event->frame.position ||
		((__s64)call->sp == event->frame.position && call->link >= event->link));
}

/* Global, so that the verifier goes through it once, and not for each round of a loop. */
__noinline int drop_top_call(void)
{
	struct state *state = this_state();

	if (state)
		drop_call(state);
	return 0;
}

/* Returns whether it is to be followed. */
static __always_inline bool begin_user_call(struct state *state, const struct probe_event *event)
{
	struct call *call;

#pragma nounroll
	for (int i = 0; i < NEAR_CALLS && state->depth && is_left(top_call(state), event); i++)
		drop_top_call();

	if (!state->depth && !is_root(event->row))
		return false;

	call = push_call(state, event->row, event->frame.position, CALL_IN_USER_SPACE);
	call->goroutine = event->frame.goroutine;
	call->link = event->link;
	if (set.raw)
		restart_call(state);
	for_each_event()
		call->events[i].start -= event->skipped * (set.user_instructions >> i & 1);
	return true;
}

/* Bring the call to the top.  Returns false if it is not on the stack. */
static __always_inline bool find_user_call(struct state *state, const struct probe_event *event)
{
	bool found = state->depth && is_call_of(top_call(state), event);

#pragma nounroll
	for (__u32 i = 0; i < NEAR_CALLS && i < state->depth && !found; i++) {
		found = is_call_of(&state->calls[i], event);
		barrier();
	}
#pragma nounroll
	for (int i = 0; i < NEAR_CALLS && found && state->depth; i++) {
		if (is_call_of(top_call(state), event))
			return true;
		drop_top_call();
	}
	return false;
}

static __always_inline void end_user_call(struct state *state, const struct probe_event *event)
{
	__u32 by_return = set.user_instructions | set.user_branches;
	struct call *call = find_user_call(state, event) ? top_call(state) : NULL;

	if (call && (event->turn == PROBE_RETURNING || event->turn == PROBE_RETURNED)) {
		for_each_event()
			call->events[i].start -= (event->turn == PROBE_RETURNING) *
						 (by_return >> i & 1);
		settle_call(state, call);
	} else if (!call || !(call->flags & CALL_SILENT)) {
		count_call(call ? tally_of(call) : tally_of_root(event->row),
			   event->turn == PROBE_LOST ? CALL_LOST : CALL_UNMEASURED);
	}
	if (call)
		remove_call(state, call);
}

__noinline int probe_on_call(const struct probe_event *event)
{
	struct state *state = this_state();

	if (!event || !state)
		return false;

	if (event->turn != PROBE_BEGAN) {
		end_user_call(state, event);
		return true;
	}
	return (!follow.started || (set.tree && state->depth) || on_wanted_cpu()) &&
	       begin_user_call(state, event);
}

static __always_inline void follow_hit(struct state *state, void *ctx)
{
	const struct hit_cost *cost;
	bool no_memory = false;
	struct probe_hit hit;
	__u32 key;

	/* Before the start, only calibration's thread is in a call. */
	if (!state->depth && !interest_in_task(state, &no_memory) && !no_memory)
		return;

	read_clock(&state->clock);
	if (!probe_read_hit(&hit, ctx))
		return;
	if (no_memory) {
		if (hit.site->roles & PROBE_ENTRY)
			count_lost_call(hit.site->row);
		return;
	}

	probe_follow_calls(&hit);

	/* What the thread runs next is no part of the calls that it has open. */
	if (hit.site->roles & PROBE_SUSPEND)
		state->depth = 0;

	key = for_this_kind(hit.site->step, PROBE_NR_STEPS);
	cost = bpf_map_lookup_elem(&hit_costs, &key);
	if (cost && state->depth && !set.raw)
		rewind_clock(&state->clock, cost->events);
}

SEC("?kprobe")
int user_site(void *ctx)
{
	struct state *state = this_state();

	if (!state)
		return 0;

	state->busy = 1;
	barrier();
	follow_hit(state, ctx);
	barrier();
	state->busy = 0;
	return 0;
}

#endif /* BPFPMU_BPF_USER_CALLS_BPF_H */
