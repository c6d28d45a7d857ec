/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of gate.bpf.c for user functions.  lib/probe says when their calls begin and end.
 *
 * A goroutine or a fiber can leave its thread in the middle of a --gate function.  The thread
 * then leaves the region, and the one that takes the goroutine up again enters it.
 */
#ifndef PERF_UTIL_BPF_SKEL_GATE_USER_BPF_H
#define PERF_UTIL_BPF_SKEL_GATE_USER_BPF_H

#include "../../../lib/probe/calls.bpf.h"

#define MAX_SUSPENDED	16384

/* The enum gate_use of each of the plan's rows. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} uses SEC(".maps");

/* From a process and its probe_coroutine(), to the frame of a region that no thread is in. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_SUSPENDED);
	__type(key, struct probe_frame);
	__type(value, struct probe_frame);
} suspended SEC(".maps");

static void follow_function(struct task_state *state, const struct probe_event *event)
{
	/* A tail call, or a call on the stack of Go's runtime, is inside the outermost call. */
	bool inside = state->depth && (event->link || event->frame.goroutine != state->goroutine);

	if (event->turn == PROBE_BEGAN && inside) {
		count_region(state);
	} else if (event->turn == PROBE_BEGAN) {
		state->goroutine = event->frame.goroutine;
		begin(event->frame.position);
	} else if (state->depth && !inside && state->frame == event->frame.position) {
		if (event->turn == PROBE_LEFT || event->turn == PROBE_LOST)
			__sync_fetch_and_add(&unbalanced, 1);
		end(state->frame);
	}
}

__noinline int probe_on_call(const struct probe_event *event)
{
	struct task_state *state = known_state();
	__u32 row, *use;
	bool began;

	if (!event || !state)
		return false;

	if (set.one_function) {
		follow_function(state, event);
		return true;
	}

	row = event->row;
	use = bpf_map_lookup_elem(&uses, &row);
	began = event->turn == PROBE_BEGAN;
	if (!use || event->turn == PROBE_LOST)
		return false;

	if (*use & (began ? GATE_ENDS_AT_ENTRY : GATE_ENDS_AT_RETURN))
		end(0);
	if (*use & (began ? GATE_BEGINS_AT_ENTRY : GATE_BEGINS_AT_RETURN))
		begin(0);
	return true;
}

/* With the system scope the gate stays open, as it does while a task sleeps. */
static void suspend_region(struct task_state *state, const struct probe_hit *hit)
{
	struct probe_frame region = { .goroutine = state->goroutine, .position = state->frame };
	struct probe_frame key = {
		.process = hit->frame.process,
		.goroutine = hit->site->roles & PROBE_GO ? state->goroutine : probe_coroutine(hit),
	};

	if (bpf_map_update_elem(&suspended, &key, &region, BPF_NOEXIST))
		abandon(state);
	else
		set_depth(state, 0);
}

static void resume_region(struct task_state *state, const struct probe_hit *hit)
{
	struct probe_frame key = {
		.process = hit->frame.process, .goroutine = probe_coroutine(hit),
	};
	struct probe_frame *region = bpf_map_lookup_elem(&suspended, &key);

	if (!region)
		return;

	abandon(state);
	state->goroutine = region->goroutine;
	state->frame = region->position;
	bpf_map_delete_elem(&suspended, &key);
	set_depth(state, 1);
}

SEC("?kprobe")
int user_site(void *ctx)
{
	struct task_state *state = started ? current_state() : NULL;
	struct probe_hit hit;

	if (!state || !probe_read_hit(&hit, ctx))
		return 0;

	if (set.one_function) {
		if (hit.site->roles & PROBE_UNWOUND && state->depth &&
		    state->goroutine == hit.frame.goroutine &&
		    (__s64)state->frame < hit.frame.position)
			abandon(state);
		if (hit.site->roles & PROBE_SUSPEND && state->depth)
			suspend_region(state, &hit);
		if (hit.site->roles & PROBE_RESUME)
			resume_region(state, &hit);
	}
	probe_follow_calls(&hit);
	return 0;
}

/* The current task has forked inside its --gate function, which @child will return from. */
static void copy_call(const struct task_state *state, __u32 child)
{
	struct probe_frame frame = {
		.goroutine = state->goroutine, .position = state->frame,
		.process = bpf_get_current_pid_tgid() >> 32,
	};
	struct probe_chain *chain = bpf_map_lookup_elem(&probe_chains, &frame);

	frame.process = child;
	if (chain)
		bpf_map_update_elem(&probe_chains, &frame, chain, BPF_ANY);
}

static long forget_one(void *map, struct probe_frame *key, void *region, void *unused)
{
	if (key->process == bpf_get_current_pid_tgid() >> 32 && !bpf_map_delete_elem(map, key)) {
		__sync_fetch_and_add(&unbalanced, 1);
		close_system();
	}
	return 0;
}

/* If the current task is its process's first, none of that one's regions will be resumed. */
static void forget_suspended(void)
{
	__u64 ids = bpf_get_current_pid_tgid();

	if (set.suspends && ids >> 32 == (__u32)ids)
		bpf_for_each_map_elem(&suspended, forget_one, NULL, 0);
}

#endif /* PERF_UTIL_BPF_SKEL_GATE_USER_BPF_H */
