/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls that are being measured in a task, the kernel's on top of user space's.
 * kernel_calls.bpf.h and user_calls.bpf.h push and pop them, and the command's program
 * says which tally each is added to.
 *
 * Everything is inlined, as user space loads copies of a trampoline's bare instructions.
 *
 * Context: the state is busy.
 */
#ifndef BPFPMU_BPF_STACK_BPF_H
#define BPFPMU_BPF_STACK_BPF_H

#include "bpf/deep.bpf.h"

/* The command defines these.  First, can a call in @row be measured with no other around it? */
static __always_inline bool is_root(__u32 row);

/* The tally of such a call, or NO_ROW. */
static __always_inline __u32 tally_of_root(__u32 row);

static __always_inline __u32 tally_of(const struct call *call);

/* @call is new on top of the stack, and either alone there or not.  These can make it silent. */
static __always_inline void place_root(struct state *state, struct call *call);
static __always_inline void place_callee(struct state *state, struct call *call);

/* Leaves in @state->scratch the depth of the last call in @row, or 0. */
static __always_inline void find_outer_call(struct state *state, __u32 row)
{
#pragma nounroll
	for (__u32 i = 0; i < NEAR_CALLS; i++) {
		barrier();
		state->scratch = state->depth - i;
		if (!state->scratch || call_at(state, state->scratch)->row == row)
			return;
	}
	state->scratch = deep_call_in_row(state, row);
}

static __always_inline void fill_call(struct call *call, const struct clock *clock, __u32 row,
				      __u64 sp, __u8 flags, __u32 outer)
{
	call->sp = sp;
	call->row = row;
	call->outer = outer;
	call->nested = 0;
	call->flags = flags;
	call->uncounted = 0;
	call->link = 0;
	call->tails = 0;
	for_each_event()
		call->events[i] = (struct call_event){ .start = clock->now[i] };
}

/* The call starts at the clock's last reading. */
static __always_inline struct call *push_call(struct state *state, __u32 row, __u64 sp, __u8 flags)
{
	struct call *call;

	state->scratch = 0;
	if (state->depth) {
		/* The reads so far were for the calls that began before this one. */
		note_failures(state);
		/* No node of a tree is inside itself. */
		if (!set.tree)
			find_outer_call(state, row);
		barrier();
		if (state->depth >= NEAR_CALLS)
			spill_call(state);
	}

	state->depth++;
	call = top_call(state);
	fill_call(call, &state->clock, row, sp, flags, state->scratch);
	if (state->depth == 1)
		place_root(state, call);
	else
		place_callee(state, call);

	barrier();
	if (!(call->flags & CALL_SILENT))
		count_call(tally_of(call), CALL_ENTERED);
	return call;
}

/* Of a call that is not on the stack. */
static __always_inline void count_lost_call(__u32 row)
{
	count_call(tally_of_root(row), CALL_ENTERED);
	count_call(tally_of_root(row), CALL_LOST);
}

/* With --raw no clock is set back, so a call starts as late as it can. */
static __always_inline void restart_call(struct state *state)
{
	struct call *call = top_call(state);

	read_clock(&state->clock);
	for_each_event()
		call->events[i].start = state->clock.now[i];
}

/* Take the top call off.  By now its children and its recursion are what its callers are to get. */
static __always_inline void remove_call(struct state *state, const struct call *call)
{
	struct call *caller, *outer = NULL;

	if (state->depth == 1) {
		state->depth = 0;
		return;
	}

	caller = call_at(state, state->depth - 1);
	caller->uncounted |= call->uncounted;
	caller->nested += call->nested + 1;
	for_each_event()
		caller->events[i].children += call->events[i].children;

	if (call->outer && state->depth - call->outer >= NEAR_CALLS)
		outer = find_deep(&deep_calls, state, call->outer);
	else if (call->outer)
		outer = call_at(state, call->outer);
	if (outer) {
		for_each_event()
			outer->events[i].recursion += call->events[i].recursion;
	}

	barrier();
	if (--state->depth >= NEAR_CALLS)
		refill_call(state);
}

/* The top call has ended at the clock's last reading. */
static __always_inline void settle_call(struct state *state, struct call *call)
{
	if (call->flags & CALL_ASIDE) {
		for_each_event()
			state->clock.now[i] = call->events[i].start;
	}
	if (call->flags & CALL_SILENT)
		return;

	note_failures(state);
	charge_call(tally_of(call), call, state->clock.now);

	if (state->depth == 1)
		return;
	for_each_event() {
		call->events[i].children = state->clock.now[i] - call->events[i].start;
		call->events[i].recursion = call->events[i].children;
	}
}

/* Pop the top call without a result.  What its callees cost is its caller's too. */
static __always_inline void drop_call(struct state *state)
{
	const struct call *call = top_call(state);

	/* The end of a call in user space is seen without this stack. */
	if (!(call->flags & (CALL_IN_USER_SPACE | CALL_SILENT)))
		count_call(tally_of(call), CALL_LOST);
	remove_call(state, call);
}

#endif /* BPFPMU_BPF_STACK_BPF_H */
