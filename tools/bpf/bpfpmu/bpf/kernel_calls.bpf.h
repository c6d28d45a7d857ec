/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measuring calls of kernel functions, which have a probe at each end.
 *
 *	... | r0  entry program  r1 | the function | r2  exit program  r3 | ...
 *
 * Each program reads the clock at both of its ends, so whatever it does between them is
 * measured and taken out.  What lies outside the reads is the same for every call, and is
 * calibrated: see struct site_cost.  So nothing that varies may come before r0 or r2, or
 * after r1 or r3.  The outermost call needs neither r0 nor r3.
 *
 * The kernel's own way in and out does vary with two things, which each have a calibration: an
 * unlock does less inside an RCU section, and more while a reschedule is pending.
 */
#ifndef BPFPMU_BPF_KERNEL_CALLS_BPF_H
#define BPFPMU_BPF_KERNEL_CALLS_BPF_H

#include "bpf/session.bpf.h"
#include "bpf/stack.bpf.h"

#include <bpf/bpf_core_read.h>

/* No other stack is this close above a frame. */
#define SAME_STACK	4096
#define MAX_HEALED	2

/* The stack pointer of calibration's own call: in user space, and above all. */
#define OUTERMOST_SP	(~0ULL >> 2)

/* As many readings of the time take longer than an interrupt to this CPU takes to arrive. */
#define SIGNAL_DELAY	64

struct pt_regs___func {
	unsigned long sp;
} __attribute__((preserve_access_index));

struct task_struct___func {
	int rcu_read_lock_nesting;
} __attribute__((preserve_access_index));

/* By the kind of core, and then the class of a site. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct site_cost);
} site_costs SEC(".maps");

struct known_run known SEC(".data.known");

/* The verifier does no arithmetic on a context, but does on what a map holds. */
static __always_inline __u64 to_number(struct state *state, __u64 pointer)
{
	barrier();
	state->scratch = pointer;
	barrier();
	return state->scratch;
}

static __always_inline union cookie cookie_of(void *ctx, bool probed)
{
	if (probed)
		return (union cookie){ .word = bpf_get_attach_cookie(ctx) };
	return (union cookie){ .row = set.nr_rows - 1, .cost_class = NR_COST_CLASSES - 1 };
}

static __always_inline __u32 preempt_count(void)
{
	return *(__u32 *)(bpf_this_cpu_ptr((void *)PREEMPT_VARIABLE) + set.preempt_count_offset);
}

static __always_inline __u32 rcu_nesting(void)
{
	struct task_struct___func *task = (void *)bpf_get_current_task_btf();

	return bpf_core_field_exists(task->rcu_read_lock_nesting) ? task->rcu_read_lock_nesting : 0;
}

/* What a call's place in a chain of tail calls adds to the cost at this @end. */
static __always_inline __s64 tail_overhead(const struct tail_cost *cost, enum end end, __s64 link,
					   __s64 tails)
{
	if (end == ON_ENTRY)
		return link * cost->search;
	return link ? -(link - 1) * cost->search - cost->saving : tails * cost->release;
}

/* This is r1 or r3.  @link and @tails are those of the call. */
static __always_inline void take_probe_out(struct state *state, __u32 cost_class, enum end end,
					   __u8 link, __u8 tails)
{
	__u32 key = for_this_kind(cost_class, NR_COST_CLASSES);
	const struct site_cost *cost = bpf_map_lookup_elem(&site_costs, &key);
	const __s64 *overhead;

	if (!cost)
		return;

	if (link | tails) {
		for_each_event()
			state->clock.now[i] -= tail_overhead(&cost->tail[i], end, link, tails);
	}

	overhead = cost->at[end].events[0][0];
	if (__builtin_expect(rcu_nesting() > cost->at[end].rcu_nesting, 0))
		overhead = cost->at[end].events[1][0];
	/* Of the returns that are handled in one go, only the last has a way out. */
	if (set.reads_preempt_count &&
	    __builtin_expect(preempt_count() == cost->at[end].pending_count, 0) &&
	    !(end == ON_EXIT && link && cost->tail->saving))
		overhead += MAX_EVENTS;
	rewind_clock(&state->clock, overhead);
}

/* For calibration.  If it asks for a signal, the thread that this wakes wants the CPU. */
static __always_inline void report_context(enum end end)
{
	if (set.reads_preempt_count && end == ON_ENTRY && known.signal) {
		bpf_send_signal(known.signal);
		for (int i = 0; i < SIGNAL_DELAY; i++)
			bpf_ktime_get_ns();
	}

	known.contexts[end].rcu_nesting = rcu_nesting();
	if (set.reads_preempt_count)
		known.contexts[end].preempt_count = preempt_count();
}

/* Before the start, only calibration's thread is in a call. */
static __always_inline bool is_wanted(struct state *state, union cookie cookie, bool probed)
{
	bool no_memory = false;

	if (!probed)
		return adopt_task(state);
	if (state->interest == WANTED || (set.tree && state->depth && follow.started))
		return true;

	if (cookie.row == set.nr_rows - EXTRA_ROWS && state->depth) {
		report_context(ON_ENTRY);
		return true;
	}
	if (interest_in_task(state, &no_memory) == WANTED)
		return true;
	if (no_memory)
		count_lost_call(cookie.row);
	return false;
}

/* Does a new call at @sp prove that @call is over?  A tail call has the same @sp. */
static __always_inline bool has_ended(const struct call *call, union cookie cookie, __u64 sp)
{
	if (call->flags & (CALL_IN_USER_SPACE | CALL_FORGOTTEN))
		return false;
	if (sp == call->sp)
		return call->row == cookie.row && (!cookie.part || call->flags & CALL_OF_PART);

	return sp - call->sp < SAME_STACK;
}

/* Returns CALL_SILENT if the new call only goes on with its caller's. */
static __always_inline __u8 meet_caller(struct state *state, union cookie cookie, __u64 sp)
{
	const struct call *top;

#pragma nounroll
	for (int i = 0; i < MAX_HEALED && has_ended(top_call(state), cookie, sp); i++) {
		drop_call(state);
		if (!state->depth)
			return 0;
	}

	/* A part that its function's start has not called had that start inlined. */
	top = top_call(state);
	return cookie.part && top->row == cookie.row && !(top->flags & CALL_OF_PART) ?
	       CALL_SILENT : 0;
}

/* Returns NULL if there is no need to see the call return. */
static __always_inline struct call *begin_any_call(struct state *state, union cookie cookie,
						   __u64 sp, bool probed)
{
	__u8 flags = cookie.part ? CALL_OF_PART : probed ? 0 : CALL_IN_USER_SPACE;
	const struct call *caller;
	struct call *call;

	if (!state->depth && !is_root(cookie.row))
		return NULL;
	if (!is_wanted(state, cookie, probed)) {
		/* Calibration's own call ends inside the system call that runs around_exit. */
		if (!state->depth || top_call(state)->sp == OUTERMOST_SP)
			return NULL;
		flags |= CALL_SILENT;
	}

	if (state->depth)
		flags |= meet_caller(state, cookie, sp);
	if (!state->depth && !is_root(cookie.row))
		return NULL;

	call = push_call(state, cookie.row, sp, flags);
	caller = call_at(state, state->depth - 1);
	if (state->depth > 1 && caller->sp == sp)
		call->link = caller->link + 1;
	return call;
}

static __always_inline bool enter(struct state *state, void *ctx, __u64 sp, bool probed)
{
	const struct call *call;
	union cookie cookie;
	__u8 link = 0;

	/* The most common of all has a short way. */
	if (__builtin_expect(probed && !state->depth && state->interest == WANTED, 1)) {
		cookie = cookie_of(ctx, probed);
		if (!is_root(cookie.row))
			return false;
		state->depth = 1;
		fill_call(state->calls, &state->clock, cookie.row, sp,
			  (__u8)(cookie.part * CALL_OF_PART), 0);
		place_root(state, state->calls);
		count_call(tally_of_root(cookie.row), CALL_ENTERED);
	} else {
		if (state->depth && !set.raw)
			read_clock(&state->clock);
		cookie = cookie_of(ctx, probed);
		call = begin_any_call(state, cookie, to_number(state, sp), probed);
		if (!call)
			return false;
		link = call->link;
	}

	if (__builtin_expect(set.raw, 0))
		restart_call(state);
	else
		take_probe_out(state, cookie.cost_class, ON_ENTRY, link, 0);
	return true;
}

static __always_inline bool on_entry(void *ctx, __u64 sp, bool probed)
{
	struct state *state = this_state();
	bool entered;

	if (!state)
		return false;

	/* This is an interrupt, or a probe's own call.  Its exit will find the state busy too. */
	if (__builtin_expect(state->busy, 0)) {
		if (state->interest == WANTED)
			count_lost_call(cookie_of(ctx, probed).row);
		return false;
	}

	state->busy = 1;
	barrier();
	entered = enter(state, ctx, sp, probed);
	barrier();
	state->busy = 0;
	return entered;
}

/* A return has popped its address, if that was on the stack. */
static __always_inline bool is_frame_of(const struct call *call, __u64 sp)
{
	return sp - call->sp <= sizeof(long);
}

static __always_inline bool is_return_of(const struct call *call, __u32 row, __u64 sp)
{
	return call->row == row && is_frame_of(call, sp);
}

/* The call that is returning is not the top one.  Bring it there, or return false. */
static __always_inline bool uncover_call(struct state *state, __u32 row, __u64 sp)
{
	__u32 i;

#pragma nounroll
	for (i = 0; i < NEAR_CALLS; i++) {
		barrier();
		if (i >= state->depth)
			return false;
		if (is_return_of(&state->calls[i], row, sp))
			break;
	}
	if (i == NEAR_CALLS)
		return false;

#pragma nounroll
	for (i = 0; i <= MAX_HEALED && state->depth; i++) {
		if (is_return_of(top_call(state), row, sp))
			return true;
		drop_call(state);
	}
	return false;
}

static __always_inline void leave(struct state *state, void *ctx, __u64 sp, bool probed)
{
	union cookie cookie;
	struct call *call;
	__u8 link, tails;

	read_clock(&state->clock);
	sp = to_number(state, sp);

	/* The short way.  No other call can have this frame, as it would be on the stack. */
	if (__builtin_expect(state->depth == 1 && is_frame_of(state->calls, sp) &&
			     !(state->calls->flags & CALL_SILENT), 1)) {
		note_failures(state);
		charge_call(tally_of(state->calls), state->calls, state->clock.now);
		state->depth = 0;
		return;
	}

	cookie = cookie_of(ctx, probed);
	call = top_call(state);
	if (!is_return_of(call, cookie.row, sp)) {
		if (call->flags & CALL_FORGOTTEN)
			count_call(tally_of_root(cookie.row), CALL_UNMEASURED);
		else if (!uncover_call(state, cookie.row, sp))
			return;
		call = top_call(state);
	}

	link = call->link;
	tails = call->tails;
	if (link)
		call_at(state, state->depth - 1)->tails = tails + 1;
	settle_call(state, call);
	remove_call(state, call);
	if (!state->depth || set.raw)
		return;

	if (cookie.row == set.nr_rows - EXTRA_ROWS)
		report_context(ON_EXIT);
	take_probe_out(state, cookie.cost_class, ON_EXIT, link, tails);
}

static __always_inline int on_exit(void *ctx, __u64 sp, bool probed)
{
	struct state *state = this_state();

	if (!state || state->busy || !state->depth)
		return 0;

	state->busy = 1;
	barrier();
	leave(state, ctx, sp, probed);
	barrier();
	state->busy = 0;
	return 0;
}

/* A trampoline gives both of its programs the same context, on its stack. */
SEC("?fentry")
int trampoline_entry(void *ctx)
{
	on_entry(ctx, (__u64)ctx, true);
	return 0;
}

SEC("?fexit")
int trampoline_exit(void *ctx)
{
	return on_exit(ctx, (__u64)ctx, true);
}

/* One link for both ends.  With two, ftrace would look up each hit, at a cost that varies. */
SEC("?kprobe.session")
int kprobe_session(struct pt_regs___func *regs)
{
	__u64 sp = regs->sp;

	if (is_return(regs))
		return on_exit(regs, sp, true);
	return !on_entry(regs, sp, true);
}

SEC("?kprobe")
int kprobe_entry(struct pt_regs___func *regs)
{
	on_entry(regs, regs->sp, true);
	return 0;
}

SEC("?kprobe")
int kprobe_exit(struct pt_regs___func *regs)
{
	return on_exit(regs, regs->sp, true);
}

/* Calibration runs these two itself, as a call in the last row around a probed one. */
SEC("?raw_tp")
int around_entry(void *ctx)
{
	return !on_entry(ctx, OUTERMOST_SP, false);
}

SEC("?raw_tp")
int around_exit(void *ctx)
{
	return on_exit(ctx, OUTERMOST_SP, false);
}

/* On the same function as kprobe_session, it is like the caller of a tail call. */
SEC("?kprobe.session")
int known_hook(void *ctx)
{
	return ~known.hooks_return & 1;
}

/* Never attached.  A test run of it calls bpf_fentry_test1(). */
SEC("?fentry/bpf_fentry_test1")
int trigger(void *ctx)
{
	return 0;
}

/* A test run is an RCU section. */
SEC("?raw_tp")
int trigger_in_rcu(void *ctx)
{
	bpf_get_numa_node_id();
	return 0;
}

SEC("?raw_tp")
int read_code(void *ctx)
{
	return bpf_probe_read_kernel(known.code, sizeof(known.code), (void *)known.address);
}

#endif /* BPFPMU_BPF_KERNEL_CALLS_BPF_H */
