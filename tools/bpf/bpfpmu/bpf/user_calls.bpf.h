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

/* By enum probe_step. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, PROBE_NR_STEPS);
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

static __always_inline void begin_user_call(struct task_state *state,
					    const struct probe_event *event)
{
	struct call *call;

	for (int i = 0; i < MAX_DEPTH && state->depth && is_left(top_call(state), event); i++)
		drop_call(state);

	count_call(event->row, CALL_ENTERED);
	if (state->depth >= MAX_DEPTH)
		return;

	call = push_call(state, event->row, event->frame.position, CALL_IN_USER_SPACE);
	call->goroutine = event->frame.goroutine;
	call->link = event->link;
	call->uncounted = state->failed;
	for_each_event()
		call->start[i] = state->now[i] - event->skipped * (set.user_instructions >> i & 1);
	if (set.raw)
		call->uncounted |= read_clock(&state->clock, call->start);
}

/* Bring the call to the top.  Returns false if it is not on the stack. */
static __always_inline bool find_user_call(struct task_state *state,
					   const struct probe_event *event)
{
	bool found = state->depth && is_call_of(top_call(state), event);

	for (__u32 i = 0; i < MAX_DEPTH && i < state->depth && !found; i++) {
		found = is_call_of(&state->calls[i], event);
		barrier();
	}
	for (int i = 0; i < MAX_DEPTH && found && state->depth; i++) {
		if (is_call_of(top_call(state), event))
			return true;
		drop_call(state);
	}
	return false;
}

static __always_inline void end_user_call(struct task_state *state, const struct probe_event *event)
{
	__u32 by_return = set.user_instructions | set.user_branches;
	bool found = find_user_call(state, event);
	__s64 overhead[MAX_EVENTS] = {};

	if (found && (event->turn == PROBE_RETURNING || event->turn == PROBE_RETURNED)) {
		for_each_event()
			overhead[i] -= (event->turn == PROBE_RETURNING) * (by_return >> i & 1);
		pop_call(state, state->now, state->failed, overhead);
		return;
	}

	if (found)
		drop_call(state);
	if (event->turn == PROBE_LOST) {
		count_call(event->row, CALL_LOST);
	} else {
		count_call(event->row, CALL_RETURNED);
		count_call(event->row, CALL_UNMEASURED);
	}
}

__noinline int probe_on_call(const struct probe_event *event)
{
	struct task_state *state = find_state(bpf_get_current_task_btf());

	if (!event || !state || (event->turn == PROBE_BEGAN && !wants_call()))
		return false;

	if (event->turn == PROBE_BEGAN)
		begin_user_call(state, event);
	else
		end_user_call(state, event);
	return true;
}

SEC("?kprobe")
int user_site(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = find_state(task);
	struct hit_cost *cost;
	struct probe_hit hit;
	__u32 step, failed;

	if (!state) {
		if (!is_followed(task))
			return 0;
		state = create_state(task);
	}
	if (!state) {
		if (probe_read_hit(&hit, ctx) && hit.site->roles & PROBE_ENTRY) {
			count_call(hit.site->row, CALL_ENTERED);
			count_call(hit.site->row, CALL_LOST);
		}
		return 0;
	}

	state->busy = 1;
	state->failed = read_clock(&state->clock, state->now);
	if (probe_read_hit(&hit, ctx)) {
		probe_follow_calls(&hit);

		/* What the thread runs next is no part of the calls that it has open. */
		if (hit.site->roles & PROBE_SUSPEND)
			state->depth = 0;

		step = hit.site->step;
		cost = bpf_map_lookup_elem(&hit_costs, &step);
		if (cost && state->depth && !set.raw) {
			failed = rewind_clock(&state->clock, state->now, cost->events);
			top_call(state)->uncounted |= failed | state->failed;
		}
	}
	barrier();
	state->busy = 0;
	return 0;
}

#endif /* BPFPMU_BPF_USER_CALLS_BPF_H */
