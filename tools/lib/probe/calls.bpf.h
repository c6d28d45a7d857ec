/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the hits of a plan's sites to the beginnings and ends of calls.
 *
 * A call is known by its frame: the stack pointer at its entry, which is also that at its
 * return and at its tail calls.  Nothing is assumed about the order of calls, so a call can
 * end on another thread, or after calls that began before it.  Go moves its stacks, so there
 * the frame is the goroutine and the distance from the top of its stack.
 *
 * A call that longjmp or an exception has left is found out when its frame is used again.
 *
 * Include this after the BPF helpers, define probe_on_call(), and have the uprobe program
 * call probe_read_hit() and probe_follow_calls().  Context: the task that hit the probe.
 */
#ifndef __PROBE_CALLS_BPF_H
#define __PROBE_CALLS_BPF_H

#include "hit.bpf.h"

/* In all tasks together.  Beyond it the oldest are forgotten, and so never end. */
#define PROBE_MAX_FRAMES	65536

/* The calls that can share a frame. */
#define PROBE_MAX_CHAIN		16

enum probe_turn {
	PROBE_BEGAN,
	PROBE_RETURNING,	/* its last instruction is the next to run */
	PROBE_RETURNED,		/* in code that has no probes */
	PROBE_LEFT,		/* for such code, and its return will not be seen */
	PROBE_LOST,		/* it has ended without returning */
};

struct probe_event {
	struct probe_frame frame;
	__u32 row;
	__u32 link;		/* how many older calls share the frame */
	enum probe_turn turn;
	__u32 skipped;		/* the instructions that ran before PROBE_BEGAN */
};

/*
 * For PROBE_BEGAN it returns whether the call is to be followed.  It is global, so that the
 * verifier goes through it only once; and so it must check @event for NULL.
 */
int probe_on_call(const struct probe_event *event);

/* A call and its tail calls, oldest first.  They share a frame and return together. */
struct probe_chain {
	__u64 return_address;
	__u64 target;		/* of the jump that is under way, or 0 */
	__u16 jump;		/* the roles of that jump */
	__u16 length;
	__u16 rows[PROBE_MAX_CHAIN];
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, PROBE_MAX_FRAMES);
	__type(key, struct probe_frame);
	__type(value, struct probe_chain);
} probe_chains SEC(".maps");

static __always_inline struct probe_chain *probe_new_chain(const struct probe_frame *frame,
							   __u64 return_address)
{
	struct probe_chain chain = { .return_address = return_address };

	bpf_map_update_elem(&probe_chains, frame, &chain, BPF_ANY);
	return bpf_map_lookup_elem(&probe_chains, frame);
}

static __noinline void probe_end_chain(const struct probe_frame *frame,
				       const struct probe_chain *chain, enum probe_turn turn)
{
	struct probe_event event = { .frame = *frame, .turn = turn };

	for (int i = PROBE_MAX_CHAIN - 1; i >= 0; i--) {
		if (i >= chain->length)
			continue;
		event.row = chain->rows[i];
		event.link = i;
		probe_on_call(&event);
	}
	bpf_map_delete_elem(&probe_chains, frame);
}

/* An indirect jump has taken it to where there may be no probes. */
static __always_inline bool probe_is_away(const struct probe_chain *chain)
{
	return chain->jump & PROBE_INDIRECT_JUMP;
}

static __always_inline enum probe_turn probe_fate_of_stale(const struct probe_chain *chain)
{
	return probe_is_away(chain) ? PROBE_LEFT : PROBE_LOST;
}

static __always_inline bool probe_has_jumped_here(const struct probe_chain *chain,
						  const struct probe_hit *hit)
{
	return hit->ip - chain->target <= hit->site->skipped_bytes;
}

/* Is the entry that was hit a tail call of @chain, which has the same frame? */
static __always_inline bool probe_goes_on(const struct probe_chain *chain,
					  const struct probe_hit *hit)
{
	if (probe_has_jumped_here(chain, hit))
		return true;

	return (probe_is_away(chain) || hit->site->roles & PROBE_FALLEN_INTO) &&
	       probe_returns_to(hit, chain->return_address) && chain->rows[0] != hit->site->row;
}

static __noinline void probe_enter(const struct probe_hit *hit)
{
	struct probe_chain *chain = bpf_map_lookup_elem(&probe_chains, &hit->frame);
	struct probe_event event = { .frame = hit->frame };
	bool same_call;

	if (chain && !probe_goes_on(chain, hit)) {
		probe_end_chain(&hit->frame, chain, probe_fate_of_stale(chain));
		chain = NULL;
	}
	chain = chain ?: probe_new_chain(&hit->frame, hit->return_address);
	if (!chain) {
		event.row = hit->site->row;
		if (probe_on_call(&event)) {
			event.turn = PROBE_LOST;
			probe_on_call(&event);
		}
		return;
	}

	same_call = chain->jump & PROBE_SAME_CALL;
	if (!chain->length)
		chain->return_address = hit->return_address;
	chain->target = 0;
	chain->jump = 0;
	if (same_call)
		return;

	/* Tail calls can go on for ever. */
	if (chain->length >= PROBE_MAX_CHAIN) {
		event.link = --chain->length;
		event.row = chain->rows[PROBE_MAX_CHAIN - 1];
		event.turn = PROBE_LEFT;
		probe_on_call(&event);
	}

	event.row = hit->site->row;
	event.link = chain->length;
	event.turn = PROBE_BEGAN;
	event.skipped = hit->site->skipped;
	if (probe_on_call(&event))
		chain->rows[chain->length++ % PROBE_MAX_CHAIN] = hit->site->row;
}

static __noinline void probe_jump(const struct probe_hit *hit, struct probe_chain *chain,
				  const struct probe_frame *frame)
{
	const struct probe_site *site = hit->site;
	__u64 target = probe_jump_target(hit);

	/* Code that several functions share, such as the PLT, can find a frame that is stale. */
	if (chain && !site->depth && !probe_returns_to(hit, chain->return_address)) {
		probe_end_chain(frame, chain, probe_fate_of_stale(chain));
		chain = NULL;
	}

	/* A call that hands over has a frame of its own; a loop may be older than the probes. */
	if (target && site->roles & PROBE_SAME_CALL && (!chain || site->depth))
		chain = probe_new_chain(frame, 0);
	if (!chain)
		return;

	chain->target = target;
	chain->jump = target ? site->roles : 0;

	/* Whatever has a breakpoint of ours has them on all the returns that it leads to. */
	if (site->roles & PROBE_INDIRECT_JUMP && !probe_meets_breakpoint(target) &&
	    !probe_has_breakpoint(chain->return_address))
		probe_end_chain(frame, chain, PROBE_LEFT);
}

static __always_inline void probe_follow_calls(const struct probe_hit *hit)
{
	const struct probe_site *site = hit->site;
	struct probe_frame frame = hit->frame;
	struct probe_chain *chain;

	/* Has a return just popped its address, if that was on the stack? */
	frame.position -= probe_on_x86() ? site->word : 0;
	chain = bpf_map_lookup_elem(&probe_chains, &frame);
	if (chain && probe_is_away(chain) && chain->return_address == hit->ip)
		probe_end_chain(&frame, chain, PROBE_RETURNED);

	if (site->roles & PROBE_ENTRY)
		probe_enter(hit);

	frame.position = hit->frame.position + site->depth;
	chain = bpf_map_lookup_elem(&probe_chains, &frame);
	if (site->roles & (PROBE_JUMP | PROBE_INDIRECT_JUMP)) {
		probe_jump(hit, chain, &frame);
	} else if (chain && site->roles & PROBE_RETURN) {
		probe_end_chain(&frame, chain, probe_returns_to(hit, chain->return_address) ?
					       PROBE_RETURNING : probe_fate_of_stale(chain));
	} else if (chain && probe_has_jumped_here(chain, hit)) {
		chain->target = 0;
		chain->jump = 0;
	}
}

#endif /* __PROBE_CALLS_BPF_H */
