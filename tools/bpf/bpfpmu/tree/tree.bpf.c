// SPDX-License-Identifier: GPL-2.0
/*
 * bpfpmu tree: add up the calls inside the roots by the path that has led to them.
 *
 * A node is made when its first call begins.  That is between the two reads of the entry's
 * program, and so costs no call anything.  The roots' nodes come first, so no branch is zero.
 */
#include "bpf/interrupts.bpf.h"
#include "bpf/scheduler.h"
#include "bpf/switch.bpf.h"
#include "bpf/user_calls.bpf.h"
#include "tree/tree.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct tree_row);
} rows SEC(".maps");

/* With open addressing, and at most a quarter full. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, __u64);
} branches SEC(".maps");

struct tree tree SEC(".data.tree");

static __always_inline __u32 tally_of_root(__u32 row)
{
	const struct tree_row *about = bpf_map_lookup_elem(&rows, &row);

	return about ? about->root - 1 : NO_ROW;
}

static __always_inline enum role role_of(__u32 row)
{
	const struct tree_row *about = bpf_map_lookup_elem(&rows, &row);

	return about ? about->role : ROLE_NONE;
}

static __always_inline bool is_root(__u32 row)
{
	return tally_of_root(row) != NO_ROW;
}

static __always_inline __u32 tally_of(const struct call *call)
{
	return call->node;
}

static __always_inline void place_root(struct state *state, struct call *call)
{
	call->preempted_at = 0;
	call->node = tally_of_root(call->row);
	call->level = 0;
	if (state->interrupt.seen && follow.started)
		tree.root_in_interrupt = 1;
}

/* Returns NO_ROW if it would be one too many.  A number is wasted if another CPU is faster. */
static __always_inline __u32 node_under(__u32 parent, __u32 row)
{
	__u32 limit = set.nr_tallies - EXTRA_ROWS;
	__u64 key = BRANCH_KEY(parent, row);
	__u32 start = scatter(key) >> (64 - tree.branch_bits);

#pragma nounroll
	for (__u32 i = 0; i < MAX_TRIES; i++) {
		__u32 index = (start + i) & ((1U << tree.branch_bits) - 1), node;
		__u64 *branch = bpf_map_lookup_elem(&branches, &index);

		if (!branch)
			break;
		if (__builtin_expect(!*branch, 0)) {
			if (tree.nr_nodes >= limit)
				break;
			node = __sync_fetch_and_add(&tree.nr_nodes, 1);
			if (node >= limit)
				break;
			__sync_val_compare_and_swap(branch, 0, key << BRANCH_BITS | node);
		}
		barrier();
		if (*branch >> BRANCH_BITS == key)
			return BRANCH_NODE(*branch);
	}
	return NO_ROW;
}

/*
 * A task can be preempted anywhere, and the probes make that far more likely.  Nothing around the
 * scheduler has a probe then, so its callees would pass for those of @caller.
 */
static __always_inline bool is_preemption(const struct state *state, struct call *caller,
					  const struct call *call)
{
	enum role role = role_of(call->row);

	if (__builtin_expect(role == ROLE_SWITCH_BEGINS, 0) && role_of(caller->row) != ROLE_YIELDS)
		caller->preempted_at = call->sp;
	if (__builtin_expect(!caller->preempted_at, 1))
		return false;

	/* The old task runs on after the tracepoint of a switch, and its stack can be anywhere. */
	if (state->task != bpf_get_current_task())
		return true;

	/* The scheduler has chosen the same task, and has returned. */
	if (call->sp > caller->preempted_at + SAME_CALLER) {
		caller->preempted_at = 0;
		return false;
	}
	if (role == ROLE_SWITCH_ENDS)
		caller->preempted_at = 0;
	return true;
}

static __always_inline void place_callee(struct state *state, struct call *call)
{
	struct call *caller = call_at(state, state->depth - 1);
	__u32 node = NO_ROW;

	/* Calibration's function has a tally of its own. */
	if (!follow.started) {
		place_root(state, call);
		return;
	}

	call->preempted_at = 0;
	call->node = caller->node;
	call->level = caller->level;
	if (caller->flags & CALL_ASIDE ||
	    (!(call->flags & CALL_IN_USER_SPACE) && is_preemption(state, caller, call))) {
		call->flags |= CALL_ASIDE | CALL_SILENT;
		return;
	}

	/* It goes on with its caller's call. */
	if (call->flags & CALL_SILENT) {
		call->flags |= caller->flags & CALL_OMITTED;
		return;
	}

	if (!(caller->flags & CALL_OMITTED) && caller->node != NO_ROW &&
	    caller->level < tree.max_depth)
		node = node_under(caller->node, call->row);
	if (node == NO_ROW) {
		call->flags |= CALL_OMITTED | CALL_SILENT;
		count_call(call->node, CALL_INSIDE);
	} else {
		call->node = node;
		call->level++;
	}
}

char LICENSE[] SEC("license") = "GPL";
