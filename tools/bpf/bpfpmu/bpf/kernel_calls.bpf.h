/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measuring calls of kernel functions, which have a probe at each end.
 *
 *	... | r0  entry program  r1 | the function | r2  exit program  r3 | ...
 *
 * Each program reads the clock at both of its ends, so whatever it does between them is
 * measured and taken out.  What lies outside the reads is the same for every call, and is
 * calibrated: see struct overhead.  So nothing that varies may come before r0 or r2, or
 * after r1 or r3.
 */
#ifndef BPFPMU_BPF_KERNEL_CALLS_BPF_H
#define BPFPMU_BPF_KERNEL_CALLS_BPF_H

#include "bpf/stack.bpf.h"

/* No other stack is this close above a frame. */
#define SAME_STACK	4096
#define MAX_HEALED	2

/* The stack pointer of calibration's own call: in user space, and above all. */
#define OUTERMOST_SP	(~0ULL >> 2)

struct pt_regs___func {
	unsigned long sp;
} __attribute__((preserve_access_index));

/* By the number of a site. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct overhead);
} overheads SEC(".maps");

/* The verifier does no arithmetic on a context, but does on what a map holds. */
static __always_inline __u64 to_number(struct task_state *state, __u64 pointer)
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
	return (union cookie){ .row = set.nr_rows - 1, .site = set.nr_sites - 1 };
}

static __always_inline void count_lost_call(union cookie cookie)
{
	count_call(cookie.row, CALL_ENTERED);
	count_call(cookie.row, CALL_LOST);
}

/* Does a new call at @sp prove that @call is over?  A tail call has the same @sp. */
static __always_inline bool has_ended(const struct call *call, union cookie cookie, __u64 sp)
{
	if (call->flags & CALL_IN_USER_SPACE)
		return false;
	if (sp == call->sp)
		return call->row == cookie.row && (!cookie.part || call->flags & CALL_OF_PART);

	return sp - call->sp < SAME_STACK;
}

/* Returns NULL if the call is not to be measured. */
static __always_inline struct call *begin_call(struct task_state *state, union cookie cookie,
					       __u64 sp)
{
	__u8 flags = sp == OUTERMOST_SP ? CALL_IN_USER_SPACE : 0;
	const struct call *top;

	if (!wants_call())
		return NULL;

	for (int i = 0; i < MAX_HEALED && state->depth; i++) {
		if (!has_ended(top_call(state), cookie, sp))
			break;
		drop_call(state);
	}

	/* A part that its function's start has not called had that start inlined. */
	top = top_call(state);
	if (cookie.part)
		flags |= state->depth && top->row == cookie.row && !(top->flags & CALL_OF_PART) ?
			 CALL_OF_PART | CALL_MERGED : CALL_OF_PART;

	if (!(flags & CALL_MERGED)) {
		count_call(cookie.row, CALL_ENTERED);
		if (state->depth >= MAX_DEPTH)
			count_call(cookie.row, CALL_LOST);
	}
	return state->depth < MAX_DEPTH ? push_call(state, cookie.row, sp, flags) : NULL;
}

static __always_inline void enter(struct task_state *state, void *ctx, __u64 sp, bool probed)
{
	__u64 before[MAX_EVENTS] = {};
	struct call *call;
	__u32 failed = 0;

	state->busy = 1;
	sp = to_number(state, sp);
	if (state->depth && !set.raw)
		failed = read_clock(&state->clock, before);

	if (begin_call(state, cookie_of(ctx, probed), sp)) {
		call = top_call(state);
		for_each_event()
			call->start[i] = before[i];
		failed |= set.raw ? read_clock(&state->clock, call->start) :
				    rewind_clock(&state->clock, before, NULL);
		call->uncounted |= failed;
	}
	barrier();
	state->busy = 0;
}

static __always_inline int on_entry(void *ctx, __u64 sp)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = find_state(task);

	if (!state) {
		if (!is_followed(task))
			return 0;
		state = create_state(task);
	}

	/* If it is busy, this is an interrupt, and its exit will find it busy too. */
	if (!state || state->busy)
		count_lost_call(cookie_of(ctx, true));
	else
		enter(state, ctx, sp, true);
	return 0;
}

/* A return has popped its address, if that was on the stack. */
static __always_inline bool is_return_of(const struct call *call, __u32 row, __u64 sp)
{
	return call->row == row && sp - call->sp <= sizeof(long);
}

/* Bring the call that is returning to the top.  Returns false if there is none. */
static __always_inline bool find_call(struct task_state *state, __u32 row, __u64 sp)
{
	bool found = false;

	if (is_return_of(top_call(state), row, sp))
		return true;

	for (__u32 i = 0; i < MAX_DEPTH && i < state->depth && !found; i++) {
		found = is_return_of(&state->calls[i], row, sp);
		barrier();
	}
	for (int i = 0; i < MAX_DEPTH && found && state->depth; i++) {
		if (is_return_of(top_call(state), row, sp))
			return true;
		drop_call(state);
	}
	return false;
}

static __always_inline int on_exit(void *ctx, __u64 sp, bool probed)
{
	struct task_state *state = find_state(bpf_get_current_task_btf());
	struct overhead *overhead;
	__u64 now[MAX_EVENTS];
	union cookie cookie;
	__u32 failed, site;

	if (!state || state->busy || !state->depth)
		return 0;

	state->busy = 1;
	sp = to_number(state, sp);
	failed = read_clock(&state->clock, now);
	cookie = cookie_of(ctx, probed);
	site = cookie.site;
	overhead = bpf_map_lookup_elem(&overheads, &site);

	if (overhead && find_call(state, cookie.row, sp)) {
		if (top_call(state)->flags & CALL_MERGED)
			drop_call(state);
		else
			pop_call(state, now, failed, overhead->inner);
		if (state->depth && !set.raw) {
			failed = rewind_clock(&state->clock, now, overhead->outer);
			top_call(state)->uncounted |= failed;
		}
	}
	barrier();
	state->busy = 0;
	return 0;
}

/* A trampoline gives both of its programs the same context, on its stack. */
SEC("?fentry")
int trampoline_entry(void *ctx)
{
	return on_entry(ctx, (__u64)ctx);
}

SEC("?fexit")
int trampoline_exit(void *ctx)
{
	return on_exit(ctx, (__u64)ctx, true);
}

SEC("?kprobe")
int kernel_entry(struct pt_regs___func *regs)
{
	return on_entry(regs, regs->sp);
}

SEC("?kprobe")
int kernel_exit(struct pt_regs___func *regs)
{
	return on_exit(regs, regs->sp, true);
}

/* Calibration runs these two itself, as a call in the last row around a probed one. */
SEC("?raw_tp")
int around_entry(void *ctx)
{
	struct task_state *state;

	state = bpf_task_storage_get(&tasks, bpf_get_current_task_btf(), NULL,
				     BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (state)
		enter(state, ctx, OUTERMOST_SP, false);
	return 0;
}

SEC("?raw_tp")
int around_exit(void *ctx)
{
	return on_exit(ctx, OUTERMOST_SP, false);
}

/* Never attached.  A test run of it calls bpf_fentry_test1(). */
SEC("?fentry/bpf_fentry_test1")
int trigger(void *ctx)
{
	return 0;
}

#endif /* BPFPMU_BPF_KERNEL_CALLS_BPF_H */
