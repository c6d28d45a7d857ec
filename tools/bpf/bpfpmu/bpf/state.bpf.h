/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a task's clock and calls are kept.
 *
 * While it runs they are in its CPU's state, which a probe finds quickly and always at the same
 * cost, unlike task storage.  switch.bpf.h moves them out and back in.  A program that is
 * preempted does not migrate, and so finds them as it left them.
 *
 * Context: a program marks the state busy while it works, which keeps out its interrupts, and
 * the probes on whatever it calls.
 */
#ifndef BPFPMU_BPF_STATE_BPF_H
#define BPFPMU_BPF_STATE_BPF_H

#include "bpf/clock.bpf.h"
#include "bpf/follow.bpf.h"

/* The innermost calls.  deep.bpf.h has the others. */
#define NEAR_CALLS	32

/* In the running task. */
enum interest {
	NO_INTEREST,		/* or not known yet */
	NOT_ON_THIS_CPU,
	WANTED,
};

struct state {
	__u32 depth;
	__u32 busy;
	__u32 interest;
	__u64 task;
	__u64 scratch;
	struct clock clock;
	struct interrupt {
		__u32 nesting;		/* from the first that has hit a call */
		__u32 was_busy;
		__u32 seen;		/* one has begun, and none has ended since */
		__u64 count;
		__u64 start[MAX_EVENTS];
	} interrupt;
	struct call calls[NEAR_CALLS];	/* a ring */
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct state);
} running SEC(".maps");

/* Of the tasks that are switched out.  In place of its offsets, a clock has its reading. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct state);
} tasks SEC(".maps");

/* Each CPU's kind of core. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} kinds SEC(".maps");

/* Where this CPU's entry @number is, in a map that has @count of them for each kind of core. */
static __always_inline __u32 for_this_kind(__u32 number, __u32 count)
{
	__u32 zero;
	__u64 *kind;

	if (set.nr_kinds < 2)
		return number;

	zero = 0;
	kind = bpf_map_lookup_elem(&kinds, &zero);
	return kind ? *kind * count + number : number;
}

static __always_inline struct state *this_state(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&running, &zero);
}

/* The outermost call has depth 1. */
static __always_inline struct call *call_at(struct state *state, __u32 depth)
{
	return &state->calls[(depth - 1) % NEAR_CALLS];
}

/* Through memory, so that the verifier does not follow each depth apart. */
static __always_inline struct call *top_call(struct state *state)
{
	barrier();
	return call_at(state, state->depth);
}

/* The top call takes the blame for the failed reads, and passes it on when it ends. */
static __always_inline void note_failures(struct state *state)
{
	if (__builtin_expect(state->clock.failed, 0)) {
		top_call(state)->uncounted |= state->clock.failed;
		state->clock.failed = 0;
	}
}

static __always_inline void copy_call(struct call *to, const struct call *from)
{
	__builtin_memcpy(to, from, __builtin_offsetof(struct call, events));
	for_each_event()
		to->events[i] = from->events[i];
}

/*
 * Prepare for the running task's calls, with the state busy.  A context switch is no place to
 * allocate, so its storage is made now.  Returns false if there is no memory.
 */
static __always_inline bool adopt_task(struct state *state)
{
	bool stored = bpf_task_storage_get(&tasks, bpf_get_current_task_btf(), NULL,
					   BPF_LOCAL_STORAGE_GET_F_CREATE);

	/* If it was preempted before it had any, the mark was not kept. */
	state->busy = 1;
	if (!state->task)
		state->task = bpf_get_current_task();
	time_reads(&state->clock);
	return stored;
}

/* With the state busy.  @no_memory is set if the task is followed, but cannot be measured. */
static __always_inline enum interest interest_in_task(struct state *state, bool *no_memory)
{
	enum interest interest = state->interest;

	if (interest || !is_followed(bpf_get_current_task_btf()))
		return interest;

	*no_memory = !adopt_task(state);
	if (*no_memory)
		return NO_INTEREST;

	interest = on_wanted_cpu() ? WANTED : NOT_ON_THIS_CPU;
	/* The old task runs on for a little after the tracepoint of a switch. */
	if (state->task == bpf_get_current_task())
		state->interest = interest;
	return interest;
}

#endif /* BPFPMU_BPF_STATE_BPF_H */
