/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping interrupts out of the calls that they hit.
 *
 * What the counters advance from irq_enter_rcu() to the return of irq_exit_rcu(), and so in the
 * softirqs too, is taken out of every later reading.  So is a calibrated amount for the entry code,
 * where there can be no probe.  Meanwhile the state is busy, and the other probes do nothing.
 *
 * Context: any.  Each has a program of its own, so that it is not skipped inside another probe.
 */
#ifndef BPFPMU_BPF_INTERRUPTS_BPF_H
#define BPFPMU_BPF_INTERRUPTS_BPF_H

#include "bpf/kernel_calls.bpf.h"

#define SPINS	4096

/* By the kind of core. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct hit_cost);
} interrupt_costs SEC(".maps");

/* With @resumes it is the rest of the last one, and starts at that one's end if it can. */
static __always_inline int begin_interrupt(bool resumes)
{
	struct state *state = this_state();

	if (!state)
		return 0;

	state->interrupt.seen = 1;
	state->clock.was_read |= !state->depth;
	if (!state->depth || state->interrupt.nesting++)
		return 0;

	barrier();
	state->interrupt.was_busy = state->busy;
	state->busy = 1;
	if (resumes && !state->clock.was_read)
		return 0;

	for_each_event() {
		struct stolen *stolen = &state->clock.stolen[i];

		state->interrupt.start[i] = bpf_perf_event_read(event_map(i), BPF_F_CURRENT_CPU);
		/* One can follow another at once, and a reader is then older than both. */
		if (!state->clock.was_read)
			continue;
		stolen->at = state->interrupt.start[i];
		stolen->before = stolen->total;
	}
	return 0;
}

static __always_inline int end_interrupt(bool resumed)
{
	__u32 kind = for_this_kind(0, 1);
	const struct hit_cost *cost = bpf_map_lookup_elem(&interrupt_costs, &kind);
	struct state *state = this_state();

	if (!cost || !state)
		return 0;

	state->interrupt.seen = 0;
	if (!state->interrupt.nesting)
		return 0;

	if (state->interrupt.nesting == 1) {
		for_each_event() {
			__s64 end = bpf_perf_event_read(event_map(i), BPF_F_CURRENT_CPU);
			__s64 start = state->interrupt.start[i];

			state->interrupt.start[i] = end;
			if ((start | end) >= 0)
				state->clock.stolen[i].total +=
					end - start + (resumed ? 0 : cost->events[i]);
		}
		state->busy = state->interrupt.was_busy;
		state->clock.was_read = 0;
		state->interrupt.count += !resumed;
		__sync_fetch_and_add(&sums.interrupts, !resumed);
	}
	barrier();
	state->interrupt.nesting--;
	return 0;
}

SEC("?fentry/irq_enter_rcu")
int irq_begins(void *ctx)
{
	return begin_interrupt(false);
}

SEC("?fexit/irq_exit_rcu")
int irq_ends(void *ctx)
{
	return end_interrupt(false);
}

SEC("?fentry/nmi_handle")
int nmi_begins(void *ctx)
{
	return begin_interrupt(false);
}

SEC("?fexit/nmi_handle")
int nmi_ends(void *ctx)
{
	return end_interrupt(false);
}

/* Later kernels leave the end of a timer's interrupt to the code that returns from it. */
SEC("?fentry/__hrtimer_rearm_deferred")
int rearm_begins(void *ctx)
{
	return begin_interrupt(true);
}

SEC("?fexit/__hrtimer_rearm_deferred")
int rearm_ends(void *ctx)
{
	return end_interrupt(true);
}

static long idle(__u32 index, void *unused)
{
	return 0;
}

/* For calibration, inside its own call: always the same work, which an interrupt may hit. */
SEC("?raw_tp")
int spin(void *ctx)
{
	struct state *state = this_state();
	__u64 before;

	if (!state)
		return 1;

	for_each_event()
		known.spun[i] = -read_counter(&state->clock, i);
	before = state->interrupt.count;
	bpf_loop(SPINS, idle, NULL, 0);
	known.interrupts = state->interrupt.count - before;
	for_each_event()
		known.spun[i] += read_counter(&state->clock, i);
	return 0;
}

#endif /* BPFPMU_BPF_INTERRUPTS_BPF_H */
