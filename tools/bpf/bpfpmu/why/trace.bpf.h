/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping the trace of a root's call.
 *
 * A trace belongs to a stack, which a probe knows without calling anything.  So an interrupt,
 * which has a stack of its own, has no calls in the trace that it hits, and a root can be
 * called from one.  All is in arrays: the code of other maps has our probes on it.
 *
 * What happened inside a call is dropped at its return, unless the result may be a failure or
 * there is little of it.  So a trace is about as long as the calls of the functions that are open.
 *
 * Context: any.  Only code that runs on a stack touches its trace, and the kernel does not
 * nest kprobe programs.
 */
#ifndef BPFPMU_WHY_TRACE_BPF_H
#define BPFPMU_WHY_TRACE_BPF_H

#include <linux/perf_event.h>

#include "bpf/follow.bpf.h"

#include "bpf/at_probe.h"
#include "why/why.h"

#define STACK_SHIFT	14
#define NR_TRACES	4096
#define TRACE_TRIES	4

/* Traces take their room from one pool. */
#define CHUNK_CALLS	4
#define NR_CHUNKS	8192
#define CHUNK_TRIES	32

#define FEW_CALLS	12
#define MANY_CALLEES	64
#define MAX_LOOP	16
#define MAX_HEALED	8

struct trace {
	__u64 stack;		/* or 0 if it is free */
	__u32 top;		/* the innermost call that is open, or NO_CALL */
	__u32 nr_calls, nr_chunks, nr_watches;
	__u16 chunks[MAX_CALLS / CHUNK_CALLS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, NR_CHUNKS * CHUNK_CALLS);
	__type(key, __u32);
	__type(value, struct call);
} pool SEC(".maps");

struct snapshot {
	struct perf_branch_entry entries[MAX_BRANCHES];
	bool failed;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct snapshot);
} snapshots SEC(".maps");

/* Our events that keep the recorders running. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, int);
} recorders SEC(".maps");

struct why_settings set SEC(".rodata.why");
struct why_shared shared SEC(".data.why");

static struct trace traces[NR_TRACES + TRACE_TRIES];
static __u32 chunk_is_taken[NR_CHUNKS];

static __always_inline struct trace *first_trace_for(__u64 sp)
{
	return &traces[(sp >> STACK_SHIFT) * 0x9e3779b97f4a7c15 >> 52];
}

/* Most hits, in all of the kernel, end with this. */
static __always_inline struct trace *find_trace(__u64 sp)
{
	struct trace *trace = first_trace_for(sp);

#pragma unroll
	for (int i = 0; i < TRACE_TRIES; i++) {
		if (__builtin_expect(trace[i].stack == sp >> STACK_SHIFT, !i))
			return &trace[i];
	}
	return NULL;
}

static __always_inline struct trace *open_trace(__u64 sp)
{
	struct trace *trace = first_trace_for(sp);

	for (int i = 0; i < TRACE_TRIES; i++, trace++) {
		if (__sync_val_compare_and_swap(&trace->stack, 0, sp >> STACK_SHIFT))
			continue;
		trace->top = NO_CALL;
		trace->nr_calls = 0;
		trace->nr_chunks = 0;
		trace->nr_watches = shared.nr_watches;
		return trace;
	}
	return NULL;
}

/* The functions that are not static are so that the verifier goes through them only once. */
__noinline int close_trace(struct trace *trace)
{
	if (!trace)
		return 0;

	for (__u32 i = 0; i < MAX_CALLS / CHUNK_CALLS && i < trace->nr_chunks; i++)
		chunk_is_taken[trace->chunks[i] % NR_CHUNKS] = 0;
	barrier();
	trace->stack = 0;
	return 0;
}

__noinline int add_chunk(struct trace *trace)
{
	if (!trace || trace->nr_chunks >= MAX_CALLS / CHUNK_CALLS)
		return false;

	for (int i = 0; i < CHUNK_TRIES; i++) {
		__u32 chunk = (trace->stack * 61 + trace->nr_chunks + i * 257) % NR_CHUNKS;

		if (!__sync_val_compare_and_swap(&chunk_is_taken[chunk], 0, 1)) {
			trace->chunks[trace->nr_chunks++ % (MAX_CALLS / CHUNK_CALLS)] = chunk;
			return true;
		}
	}
	return false;
}

/* NULL for NO_CALL. */
static __always_inline struct call *call_at(const struct trace *trace, __u64 number)
{
	__u32 key;

	barrier_var(number);
	if (number >= MAX_CALLS)
		return NULL;

	key = trace->chunks[number / CHUNK_CALLS] * CHUNK_CALLS + number % CHUNK_CALLS;
	return bpf_map_lookup_elem(&pool, &key);
}

/* Unless the probe has stopped the recorder, each branch before this costs an entry. */
static __always_inline void take_snapshot(void)
{
	__u32 zero = 0;
	struct snapshot *snapshot = set.snapshots ? bpf_map_lookup_elem(&snapshots, &zero) : NULL;

	if (!snapshot)
		return;

	snapshot->failed = bpf_get_branch_snapshot(snapshot->entries, sizeof(snapshot->entries),
						   set.at_probe ? AT_PROBE : 0) < 0;
	/* Where ours is not running, another's can be, with a filter that drops branches. */
	snapshot->failed |= (__s64)bpf_perf_event_read(&recorders, BPF_F_CURRENT_CPU) < 0;
}

static __always_inline void skip_snapshot(void)
{
	__u32 zero = 0;
	struct snapshot *snapshot = bpf_map_lookup_elem(&snapshots, &zero);

	if (snapshot)
		snapshot->failed = true;
}

/*
 * Keep the snapshot back to where a probe went on, at @start or up to @slack after it.  That
 * is a far branch; user space tells exactly.  Returns false if there is no snapshot.
 */
__noinline int keep_way(struct way *way, __u32 start, __u32 slack)
{
	__u32 zero = 0;
	const struct snapshot *snapshot = bpf_map_lookup_elem(&snapshots, &zero);

	if (!way || !snapshot)
		return false;

	way->count = 0;
	if (!set.snapshots || snapshot->failed)
		return !set.snapshots;

	for (int i = 0; i < MAX_BRANCHES && snapshot->entries[i].from >= HIGH_HALF; i++) {
		const struct perf_branch_entry *entry = &snapshot->entries[i];
		struct branch branch = { entry->from, entry->to };
		__u64 at;

		/* Were the number kept in a register, the verifier would try each value. */
		barrier();
		at = way->count;

		/* AMD also records the guesses that it took back. */
		if (entry->spec == PERF_BR_SPEC_WRONG_PATH || at >= MAX_BRANCHES)
			continue;

		way->branches[at] = branch;
		way->count = at + 1;
		if (branch.to - start <= slack && (branch.from - start + 0x8000) >> 16)
			break;
	}
	return true;
}

static __always_inline bool keep_way_of(struct trace *trace, const struct call *call,
					struct way *way)
{
	const struct call *callee = call_at(trace, call->last_callee);

	return callee ? keep_way(way, callee->return_address, 0) :
			keep_way(way, call->function, ENTRY_SIZE);
}

/* Close the calls whose frames are below @sp.  Their returns have been missed. */
__noinline int heal_trace(struct trace *trace, __u32 sp)
{
	for (int i = 0; trace && i < MAX_HEALED; i++) {
		struct call *call = call_at(trace, trace->top);

		if (!call || (__s32)(sp - call->sp) <= 0)
			break;

		trace->nr_calls = trace->top;
		trace->top = call->caller;
		call = call_at(trace, trace->top);
		if (call) {
			call->flags |= CALL_PARTIAL;
			call->last_callee = NO_CALL;
		}
	}
	return 0;
}

/* The last call from @return_address, if the turn of a loop since then can be dropped. */
__noinline int find_last_turn(struct trace *trace, __u32 number, __u32 return_address)
{
	for (int i = 0; trace && i < MAX_LOOP; i++) {
		const struct call *call = call_at(trace, number);

		/* An error can be kept for after the loop. */
		if (!call || (trace->nr_calls < MAX_CALLS / 2 &&
			      error_in(outline_of(call->result, call->result_type))))
			break;
		if (call->return_address == return_address && !(call->flags & CALL_INTERRUPT))
			return number;
		number = call->previous;
	}
	return NO_CALL;
}

/* Returns NULL if there is no room.  The caller fills in the arguments. */
static __always_inline struct call *push_call(struct trace *trace, union why_cookie cookie,
					      __u32 sp, __u32 return_address)
{
	struct call *caller = call_at(trace, trace->top), *call = NULL;
	__u32 number = NO_CALL;

	if (caller && caller->nr_callees >= MANY_CALLEES && return_address)
		number = find_last_turn(trace, caller->last_callee, return_address);
	call = call_at(trace, number);
	if (call) {
		call->flags = CALL_REPEATED;
	} else {
		number = trace->nr_calls;
		if (number < trace->nr_chunks * CHUNK_CALLS || add_chunk(trace))
			call = call_at(trace, number);
		if (!call) {
			if (caller)
				caller->flags |= CALL_PARTIAL;
			return NULL;
		}

		call->flags = caller && caller->sp == sp ? CALL_BY_JUMP : 0;
		call->previous = caller ? caller->last_callee : NO_CALL;
		call->way_in.count = 0;
		if (caller) {
			keep_way_of(trace, caller, &call->way_in);
			caller->nr_callees++;
		}
	}

	if (caller)
		caller->last_callee = number;
	call->function = cookie.function;
	call->root = cookie.root;
	call->result_type = cookie.result_type;
	call->return_address = return_address;
	call->sp = sp;
	call->caller = trace->top;
	call->last_callee = NO_CALL;
	call->nr_callees = 0;
	__builtin_memset(call->seen, 0, sizeof(call->seen));
	trace->top = number;
	trace->nr_calls = number + 1;
	return call;
}

/* The call that is returning, which stays open; or NULL if its entry was not seen. */
static __always_inline struct call *finish_call(struct trace *trace, union why_cookie cookie,
						__u32 sp, __u64 result)
{
	struct call *call;

	/* A return has popped its address, if that was on the stack. */
	heal_trace(trace, sp - sizeof(long));
	call = call_at(trace, trace->top);
	if (!call || call->function != cookie.function || sp - call->sp > sizeof(long))
		return NULL;

	call->result = result;
	if (!keep_way_of(trace, call, &call->way_out))
		call->flags |= CALL_UNRECORDED;
	return call;
}

/* An int of 0 is nearly always a success, and most of all calls. */
static __always_inline bool may_have_failed(const struct call *call)
{
	struct outline outline = outline_of(call->result, call->result_type);

	return error_in(outline) || outline.number == 1 ||
	       (outline.size && !outline.number && call->result_type != RETURNS_INT &&
		call->result_type != RETURNS_LONG);
}

static __always_inline void pop_call(struct trace *trace, struct call *call)
{
	__u32 inside = trace->nr_calls - trace->top - 1;

	if (inside > FEW_CALLS && (!may_have_failed(call) ||
				   (trace->nr_calls > MAX_CALLS * 3 / 4 &&
				    !error_in(outline_of(call->result, call->result_type))))) {
		trace->nr_calls = trace->top + 1;
		call->flags |= CALL_PARTIAL;
		call->way_out.count = 0;
		__builtin_memset(call->seen, 0, sizeof(call->seen));
	}
	trace->top = call->caller;
}

#endif /* BPFPMU_WHY_TRACE_BPF_H */
