/* SPDX-License-Identifier: GPL-2.0 */
/* What a context switch and an exec do to the state.  See state.bpf.h. */
#ifndef BPFPMU_BPF_SWITCH_BPF_H
#define BPFPMU_BPF_SWITCH_BPF_H

#include "bpf/deep.bpf.h"

static __always_inline void copy_stack(struct state *to, const struct state *from)
{
	to->depth = from->depth;
	to->scratch = from->scratch;

	/* One more, which a preempted program can be in the middle of. */
#pragma nounroll
	for (__u32 i = 0; i < NEAR_CALLS && i <= from->depth; i++)
		copy_call(&to->calls[i], &from->calls[i]);
}

/*
 * One copy for both ends of a task's time away.  Two would space their reads differently, and
 * no calibration takes that out of the later events.
 */
static __noinline void read_at_switch(struct clock *clock)
{
	read_clock(clock);
}

/* A preempted program has its own use for the clock's last reading. */
static __always_inline void save_state(struct state *state, void *task, __u32 busy)
{
	struct state *saved = bpf_task_storage_get(&tasks, task, NULL, 0);

	if (!saved)
		return;

	for_each_event()
		saved->clock.now[i] = state->clock.now[i];
	read_at_switch(&state->clock);
	for_each_event()
		saved->clock.offset[i] = state->clock.now[i];
	saved->clock.failed = state->clock.failed;
	saved->busy = busy;
	copy_stack(saved, state);
}

/* Returns whether a program of the task has the state busy. */
static __always_inline __u32 restore_state(struct state *state, void *task)
{
	struct state *saved = bpf_task_storage_get(&tasks, task, NULL, 0);
	__u32 busy;

	if (!saved || !(saved->depth || saved->busy))
		return 0;

	copy_stack(state, saved);
	busy = saved->busy;
	saved->depth = 0;
	saved->busy = 0;
	if (!state->clock.longest_read)
		time_reads(&state->clock);

	read_at_switch(&state->clock);
	for_each_event() {
		state->clock.offset[i] += saved->clock.offset[i] - state->clock.now[i];
		state->clock.now[i] = saved->clock.now[i];
	}
	state->clock.failed |= saved->clock.failed;
	return busy;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *ctx)
{
	struct state *state = this_state();
	__u32 busy;

	if (!state)
		return 0;

	/* The end of an interrupt is not seen if it is by irq_exit(). */
	busy = set.no_interrupts && state->interrupt.nesting ? state->interrupt.was_busy :
							       state->busy;
	state->interrupt.nesting = 0;
	state->busy = 1;
	state->interest = NO_INTEREST;
	barrier();
	if (state->depth || busy)
		save_state(state, (void *)ctx[1], busy);

	state->depth = 0;
	state->clock.failed = 0;
	state->task = ctx[2];
	busy = restore_state(state, (void *)ctx[2]);
	state->clock.switched = 1;
	barrier();
	state->busy = busy;
	return 0;
}

/* The old program's calls will not return. */
SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *ctx)
{
	struct state *state = this_state();

	if (!state || !state->depth)
		return 0;

	if (top_call(state)->flags & CALL_IN_USER_SPACE)
		state->depth = 0;
	for (__u32 i = 0; i < NEAR_CALLS && i < state->depth; i++) {
		if (state->calls[i].flags & CALL_IN_USER_SPACE)
			state->calls[i].row = NO_ROW;
		barrier();
	}
	return 0;
}

#endif /* BPFPMU_BPF_SWITCH_BPF_H */
