/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls of a task that are further than NEAR_CALLS from the top of its stack.  They wait
 * in a map that all tasks share, and that forgets the oldest if it is full.
 *
 * Context: the state is busy.
 */
#ifndef BPFPMU_BPF_DEEP_BPF_H
#define BPFPMU_BPF_DEEP_BPF_H

#include "bpf/state.bpf.h"
#include "bpf/sums.bpf.h"

enum call_flags {
	CALL_IN_USER_SPACE	= 1 << 0,
	CALL_OF_PART		= 1 << 1,	/* it began at the compiler's f.part.N */
	CALL_SILENT		= 1 << 2,	/* it only takes its probes out of its caller */
	CALL_FORGOTTEN		= 1 << 3,
	/* These are silent too, and so is all that they call. */
	CALL_OMITTED		= 1 << 4,
	CALL_ASIDE		= 1 << 5,	/* its cost is nobody's */
};

struct deep_key {
	__u64 task;
	__u64 number;
};

/* By depth.  The loader sets the size of a value, and the number of entries in both. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(key_size, sizeof(struct deep_key));
} deep_calls SEC(".maps");

/* By row: the depth of the last such call.  It can be stale. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, struct deep_key);
	__type(value, __u32);
} deep_rows SEC(".maps");

static __always_inline void *find_deep(void *map, const struct state *state, __u32 number)
{
	struct deep_key key = { state->task, number };

	return bpf_map_lookup_elem(map, &key);
}

static __always_inline void put_deep(void *map, const struct state *state, __u32 number,
				     const void *value)
{
	struct deep_key key = { state->task, number };

	if (bpf_map_update_elem(map, &key, value, BPF_ANY))
		bpf_map_delete_elem(map, &key);
}

/* The depth of the last call in @row that is not in the ring, or 0. */
static __always_inline __u32 deep_call_in_row(const struct state *state, __u32 row)
{
	const __u32 *depth = find_deep(&deep_rows, state, row);
	const struct call *call;

	if (!depth || *depth + NEAR_CALLS > state->depth)
		return 0;

	call = find_deep(&deep_calls, state, *depth);
	return call && call->row == row ? *depth : 0;
}

/* Before a push, if the ring is full. */
static __always_inline void spill_call(struct state *state)
{
	__u32 depth = state->depth + 1 - NEAR_CALLS;
	const struct call *call = call_at(state, depth);

	put_deep(&deep_calls, state, depth, call);
	put_deep(&deep_rows, state, call->row, &depth);
}

/* After a pop, if the ring should still be full. */
static __always_inline void refill_call(struct state *state)
{
	__u32 depth = state->depth + 1 - NEAR_CALLS;
	const struct call *kept = find_deep(&deep_calls, state, depth);
	struct call *call = call_at(state, depth);

	if (kept) {
		copy_call(call, kept);
		put_deep(&deep_rows, state, call->row, &call->outer);
	} else {
		call->row = NO_ROW;
		call->node = NO_ROW;
		call->link = 0;
		call->tails = 0;
		call->flags = CALL_FORGOTTEN | CALL_SILENT;
		call->outer = 0;
	}
}

#endif /* BPFPMU_BPF_DEEP_BPF_H */
