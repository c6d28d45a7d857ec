/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls that are being measured in each task, the kernel's on top of user space's.
 * kernel_calls.bpf.h and user_calls.bpf.h push and pop them, and the command's program
 * defines what is done with the results.
 *
 * Context: a task changes only its own stack, and is marked busy meanwhile, which keeps out
 * its interrupts.  A context switch only marks the top call, and moves the clock.
 *
 * Everything is inlined, as user space loads copies of a trampoline's bare instructions.
 */
#ifndef BPFPMU_BPF_STACK_BPF_H
#define BPFPMU_BPF_STACK_BPF_H

#include "bpf/clock.bpf.h"
#include "bpf/follow.bpf.h"

#define NO_ROW		(~0U)

enum call_flags {
	CALL_IN_USER_SPACE	= 1 << 0,
	CALL_OF_PART		= 1 << 1,	/* it began at the compiler's f.part.N */
	CALL_MERGED		= 1 << 2,	/* and is the rest of the call below it */
};

struct call {
	__u64 sp;
	__u64 goroutine;		/* or 0 */
	__u32 row;
	__u8 flags;
	__u8 link;			/* the older calls that it shares its frame with */
	__u8 outer;			/* the depth of the last call in the same row, or 0 */
	__u8 uncounted;			/* a bit for each event that missed part of it */
	__u64 start[MAX_EVENTS];
	__u64 children[MAX_EVENTS];
	__u64 recursion[MAX_EVENTS];	/* what the calls in the same row cost inside it */
};

struct task_state {
	__u32 depth;
	__u32 busy;
	__u32 failed;			/* what read_clock() said of @now */
	__u64 scratch;
	__u64 now[MAX_EVENTS];		/* at the uprobe that is being handled */
	struct clock clock;
	struct call calls[MAX_DEPTH];
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} tasks SEC(".maps");

enum call_turn {
	CALL_ENTERED,
	CALL_RETURNED,
	CALL_UNMEASURED,	/* as well as CALL_RETURNED, if its events are not known */
	CALL_LOST,
};

/* The command defines these two. */
static __always_inline void count_call(__u32 row, enum call_turn turn);
static __always_inline void charge_call(const struct call *call, __u32 event, __u64 spent);

static __always_inline struct task_state *find_state(void *task)
{
	return bpf_task_storage_get(&tasks, task, NULL, 0);
}

/* For a task that has no state yet.  Returns NULL if there is no memory. */
static __always_inline struct task_state *create_state(void *task)
{
	bpf_task_storage_get(&tasks, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	/* The first lookup fills a cache, and must not be the exit program's. */
	return find_state(task);
}

/* Before the start, only calibration has a state. */
static __always_inline bool wants_call(void)
{
	return !follow.started || on_wanted_cpu();
}

/* Through memory, so that the verifier does not follow each depth apart. */
static __always_inline struct call *top_call(struct task_state *state)
{
	barrier();
	return &state->calls[(state->depth - 1) % MAX_DEPTH];
}

/* There must be room.  The caller fills in the rest. */
static __always_inline struct call *push_call(struct task_state *state, __u32 row, __u64 sp,
					      __u8 flags)
{
	struct call *call;

	state->scratch = 0;
	for (__u32 i = 0; i < MAX_DEPTH && i < state->depth; i++) {
		if (state->calls[i].row == row)
			state->scratch = i + 1;
		barrier();
	}

	state->depth++;
	call = top_call(state);
	call->sp = sp;
	call->goroutine = 0;
	call->row = row;
	call->flags = flags;
	call->link = 0;
	call->outer = state->scratch;
	call->uncounted = 0;
	for_each_event() {
		call->children[i] = 0;
		call->recursion[i] = 0;
	}
	return call;
}

/* Where there is no such call, these give the last of the array, which is then not in use. */
static __always_inline struct call *outer_call(struct task_state *state, const struct call *call)
{
	return &state->calls[(call->outer - 1U) % MAX_DEPTH];
}

static __always_inline struct call *uncover_caller(struct task_state *state)
{
	state->depth--;
	return top_call(state);
}

/* Pop the top call without a result.  What its callees cost is its caller's too. */
static __always_inline void drop_call(struct task_state *state)
{
	struct call *call = top_call(state), *outer = outer_call(state, call);
	struct call *caller = uncover_caller(state);

	/* The end of a call in user space is seen without this stack. */
	if (!(call->flags & (CALL_IN_USER_SPACE | CALL_MERGED)))
		count_call(call->row, CALL_LOST);

	caller->uncounted |= call->uncounted;
	for_each_event() {
		caller->children[i] += call->children[i];
		outer->recursion[i] += call->recursion[i];
	}
}

/* The top call has ended at @now, which includes @overhead. */
static __always_inline void pop_call(struct task_state *state, const __u64 *now, __u32 failed,
				     const __s64 *overhead)
{
	struct call *call = top_call(state), *outer = outer_call(state, call);
	struct call *caller = uncover_caller(state);

	count_call(call->row, CALL_RETURNED);
	call->uncounted |= failed;
	for_each_event() {
		__s64 spent = now[i] - call->start[i] - overhead[i];

		/* The calibration is of the least cost, but can be out. */
		if (spent < (__s64)call->children[i])
			spent = call->children[i];
		if (!(call->uncounted >> i & 1))
			charge_call(call, i, spent);
		caller->children[i] += spent;
		outer->recursion[i] += spent;
		barrier();
	}
	caller->uncounted |= call->uncounted;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *ctx)
{
	struct task_state *prev = find_state((void *)ctx[1]), *next = find_state((void *)ctx[2]);
	__u64 now[MAX_EVENTS];
	__u32 failed;

	/* Outside a call, a clock may jump. */
	if (!(prev && prev->depth) && !(next && next->depth))
		return 0;

	failed = read_counters(now);
	if (prev && prev->depth) {
		top_call(prev)->uncounted |= failed;
		stop_clock(&prev->clock, now);
	}
	if (next && next->depth) {
		top_call(next)->uncounted |= failed;
		restart_clock(&next->clock, now);
	}
	return 0;
}

/* The old program's calls will not return, and must not pass for recursion. */
SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *ctx)
{
	struct task_state *state = find_state((void *)ctx[0]);
	__u32 user = 0;

	if (!state)
		return 0;

	for (; user < MAX_DEPTH && user < state->depth; user++) {
		if (!(state->calls[user].flags & CALL_IN_USER_SPACE))
			break;
		state->calls[user].row = NO_ROW;
	}
	if (user == state->depth)
		state->depth = 0;
	return 0;
}

#endif /* BPFPMU_BPF_STACK_BPF_H */
