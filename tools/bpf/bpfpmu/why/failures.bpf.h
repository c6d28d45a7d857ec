/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counting failures, and sending the first trace of each kind to user space.
 *
 * Context: the return of a root, with its call still on top of the trace.
 */
#ifndef BPFPMU_WHY_FAILURES_BPF_H
#define BPFPMU_WHY_FAILURES_BPF_H

#include "why/trace.bpf.h"

#include "bpf/pids.bpf.h"

#define SLOT_TRIES	16
#define RING_SIZE	(16 << 20)

/* Each interrupt makes a trace of its own.  Beyond so many, they are told apart by calls alone. */
#define FINE_SLOTS	(NR_SLOTS / 4)
#define FINE_BYTES	(RING_SIZE / 2)

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
} ring SEC(".maps");

struct walk {
	struct trace *trace;
	__u64 hash;
	__u32 slot, root_sp;
	bool coarse;
};

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

__noinline __u64 mix_outline(__u64 hash, __u64 value, __u32 type)
{
	struct outline outline = outline_of(value, type);

	return mix(hash, (__u64)outline.size << 32 | (__u32)outline.number);
}

__noinline __u64 mix_way(__u64 hash, const struct way *way)
{
	for (__u32 i = 0; way && i < MAX_BRANCHES && i < way->count; i++)
		hash = mix(hash, (__u64)way->branches[i].from << 32 | way->branches[i].to);
	return hash;
}

static long hash_call(__u32 index, struct walk *walk)
{
	const struct call *call = call_at(walk->trace, walk->trace->top + index);
	__u64 hash = walk->hash;

	if (!call)
		return 1;
	if (walk->coarse && call->flags & CALL_INTERRUPT)
		return 0;

	/* The root's caller is of no account.  The depth of a frame says whose callee it is. */
	if (index)
		hash = mix(hash, (__u64)call->return_address << 32 | (walk->root_sp - call->sp));
	else
		walk->root_sp = call->sp;
	hash = mix(hash, (__u64)call->function << 32 | call->flags);
	hash = mix_outline(hash, call->result, call->result_type);
	if (!walk->coarse)
		hash = mix_way(mix_way(hash, index ? &call->way_in : NULL), &call->way_out);
	for (int i = 0; i < MAX_ARGUMENTS; i++)
		hash = mix_outline(hash, call->arguments[i], RETURNS_UNKNOWN);
	for (int i = 0; i < MAX_WATCHES / 64; i++)
		hash = mix(mix(hash, call->seen[0][i]), call->seen[1][i]);
	walk->hash = hash;
	return 0;
}

static long send_call(__u32 index, struct walk *walk)
{
	struct call *call = call_at(walk->trace, walk->trace->top + index);

	if (!call)
		return 1;

	call->slot = walk->slot;
	return !!bpf_ringbuf_output(&ring, call, sizeof(*call), BPF_RB_NO_WAKEUP);
}

/* If the ring has no room for all of it, user space has a count without a trace. */
__noinline int send_trace(struct trace *trace, __u32 slot, __u32 root, int error, bool coarse)
{
	struct task_struct___ids *task = (void *)bpf_get_current_task();
	struct failure failure = { .slot = slot, .error = error, .root = root, .coarse = coarse };
	struct walk walk = { .trace = trace, .slot = slot };

	if (!trace)
		return 0;

	failure.first = trace->top;
	failure.nr_calls = trace->nr_calls - trace->top;
	failure.nr_watches = trace->nr_watches;
	failure.pid = visible_id(BPF_CORE_READ(task, group_leader), set.pid_namespace);
	failure.tid = visible_id(task, set.pid_namespace);
	bpf_get_current_comm(failure.comm, sizeof(failure.comm));
	if (!bpf_ringbuf_output(&ring, &failure, sizeof(failure), BPF_RB_NO_WAKEUP))
		bpf_loop(failure.nr_calls, send_call, &walk, 0);
	return 0;
}

static __always_inline bool is_crowded(const struct why_half *half)
{
	return half->nr_used >= FINE_SLOTS ||
	       bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) >= FINE_BYTES;
}

/* Returns false if there is no slot for it. */
__noinline int count_trace(struct trace *trace, __u32 number, __u32 root, int error, bool coarse)
{
	struct why_half *half = &shared.halves[number & 1];
	struct walk walk = { .trace = trace, .coarse = coarse };

	if (!trace)
		return false;

	walk.hash = mix(root, trace->nr_watches << 16 | coarse << 15);
	bpf_loop(trace->nr_calls - trace->top, hash_call, &walk, 0);
	walk.hash |= 1ULL << 63;

	for (int i = 0; i < SLOT_TRIES; i++) {
		__u32 index = (walk.hash + i) % NR_SLOTS;
		struct slot *slot = &half->slots[index];
		__u64 found;

		if (!coarse && !slot->hash && is_crowded(half))
			break;
		found = __sync_val_compare_and_swap(&slot->hash, 0, walk.hash);
		if (found && found != walk.hash)
			continue;

		__sync_fetch_and_add(&slot->count, 1);
		if (!found) {
			__sync_fetch_and_add(&half->nr_used, 1);
			slot->root = root;
			send_trace(trace, number * NR_SLOTS + index, root, error, coarse);
		}
		return true;
	}
	return false;
}

/* @trace is NULL if the call has none. */
static __always_inline void count_call(struct trace *trace, union why_cookie cookie, __u64 result)
{
	__u32 half = shared.half & 1, error = error_in(outline_of(result, cookie.result_type));
	struct root_totals *totals = &shared.halves[half].roots[cookie.root % MAX_ROOTS];

	__sync_fetch_and_add(&totals->calls, 1);
	if (error && (!set.only_error || error == set.only_error) &&
	    !count_trace(trace, half, cookie.root, error, false) &&
	    !count_trace(trace, half, cookie.root, error, true))
		__sync_fetch_and_add(&totals->untraced, 1);
}

#endif /* BPFPMU_WHY_FAILURES_BPF_H */
