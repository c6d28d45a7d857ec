/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adding calls to their tallies.  lib/tables.c reads them.
 *
 * Context: any.  The sums are atomic, as a program can be preempted by another on its CPU.
 */
#ifndef BPFPMU_BPF_SUMS_BPF_H
#define BPFPMU_BPF_SUMS_BPF_H

#include "bpf/clock.bpf.h"

#define NO_ROW		(~0U)

/* A table with open addressing is given up after this many slots. */
#define MAX_TRIES	32

enum call_turn {
	CALL_ENTERED,
	CALL_UNMEASURED,	/* it has returned, but its events are not known */
	CALL_LOST,
	CALL_INSIDE,		/* another call, which has no tally of its own */
};

struct tally_and_cells {
	struct tally tally;
	struct cell cells[MAX_EVENTS];
};

/* The loader sets the size of a value, for the events that are in use. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(__u32));
} tallies SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct hist);
} hists SEC(".maps");

/* A hash map would take three times the instructions, and call functions that can be probed. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct bucket);
} buckets SEC(".maps");

struct sums sums SEC(".data.sums");

/* Fibonacci hashing: its high bits are the best. */
static __always_inline __u64 scatter(__u64 key)
{
	return key * 0x9e3779b97f4a7c15;
}

static __always_inline void count_call(__u32 number, enum call_turn turn)
{
	__u32 key = sums.first_tally + number;
	struct tally *tally;

	if (set.tree && number == NO_ROW)
		return;
	tally = bpf_map_lookup_elem(&tallies, &key);
	if (!tally)
		return;

	__sync_fetch_and_add(turn == CALL_ENTERED ? &tally->entered :
			     turn == CALL_LOST ? &tally->lost :
			     turn == CALL_INSIDE ? &tally->omitted : &tally->unmeasured, 1);
	if (turn == CALL_UNMEASURED)
		__sync_fetch_and_add(&tally->calls, 1);
}

static __always_inline __u64 significant_bits(__u64 value)
{
	__u64 bits = 0;

	/* Without a branch, which the verifier would multiply by the events. */
	for (int shift = 32; shift; shift /= 2) {
		__u64 high = value >> shift;

		barrier_var(high);
		high = -high >> 63;
		barrier_var(high);
		value >>= high * shift;
		bits += high * shift;
	}
	return bits + value;
}

static __always_inline void add_to_hist(__u32 key, __u64 spent)
{
	struct hist *hist = bpf_map_lookup_elem(&hists, &key);
	__u64 bucket = significant_bits(spent);

	if (hist)
		__sync_fetch_and_add(&hist->buckets[bucket < HIST_BUCKETS ? bucket :
						    HIST_BUCKETS - 1], 1);
}

static __always_inline __u64 bucket_key(__u64 cell, __u64 spent)
{
	const __u64 largest = (1ULL << BUCKET_CELL_SHIFT) - 1;
	__u64 low_bits = spent >> BUCKET_DIGITS;

	for (int shift = 1; shift < 64; shift *= 2)
		low_bits |= low_bits >> shift;
	return (cell + 1) << BUCKET_CELL_SHIFT | (spent > largest ? largest : spent & ~low_bits);
}

/* @tally counts from the first half.  If there is no room, user space finds calls missing. */
static __always_inline void add_to_bucket(__u32 tally, __u32 event, __u64 spent, __u64 calls)
{
	__u32 half = tally >= set.nr_tallies, mask = (1U << set.bucket_bits) - 1;
	__u64 key = bucket_key((tally - half * set.nr_tallies) * set.nr_events + event, spent);
	__u32 start = scatter(key) >> (64 - set.bucket_bits);

#pragma nounroll
	for (__u32 i = 0; i < MAX_TRIES / 4; i++) {
		__u32 index = half << set.bucket_bits | ((start + i) & mask);
		struct bucket *bucket = bpf_map_lookup_elem(&buckets, &index);

		if (!bucket)
			return;
		if (!bucket->key)
			__sync_val_compare_and_swap(&bucket->key, 0, key);
		barrier();
		if (bucket->key == key) {
			__sync_fetch_and_add(&bucket->calls, calls);
			__sync_fetch_and_add(&bucket->sum, calls * spent);
			return;
		}
	}
}

/* A call has come that cost another amount than the last. */
static __always_inline void end_repeats(struct cell *cell, __u32 tally, __u32 event, __u64 spent)
{
	__u64 last = cell->last, repeats = __sync_lock_test_and_set(&cell->repeats, 1);

	cell->last = spent;
	if (!repeats)
		return;

	if (last > cell->max)
		cell->max = last;
	if (~last > cell->inverted_min)
		cell->inverted_min = ~last;
	add_to_bucket(tally, event, last, repeats);
}

/* Returns what the call has cost. */
static __always_inline __u64 add_to_cell(struct cell *cell, struct call_event *event, __u64 now)
{
	__u64 spent = now - event->start, children = event->children;

	/* The calibration is of the least cost, but can be out. */
	if (__builtin_expect((__s64)spent < (__s64)children, 0)) {
		__sync_fetch_and_add(&cell->clamped, 1);
		spent = children;
		event->start = now - spent;
	}

	__sync_fetch_and_add(&cell->sum, spent);
	if (children) {
		__sync_fetch_and_add(&cell->children, children);
		__sync_fetch_and_add(&cell->recursion, event->recursion);
	}
	return spent;
}

/*
 * Count a return at @now.  It can move the call's start back, if the call would otherwise cost
 * less than its callees.
 */
static __always_inline void charge_call(__u32 number, struct call *call, const __u64 *now)
{
	__u32 key = sums.first_tally + number;
	struct tally_and_cells *to = bpf_map_lookup_elem(&tallies, &key);

	if (!to)
		return;

	__sync_fetch_and_add(&to->tally.calls, 1);
	if (call->nested)
		__sync_fetch_and_add(&to->tally.nested, call->nested);

	for_each_event() {
		struct cell *cell = &to->cells[i];
		__u64 spent;

		if (__builtin_expect(call->uncounted & 1 << i, 0)) {
			__sync_fetch_and_add(&cell->uncounted, 1);
			continue;
		}

		spent = add_to_cell(cell, &call->events[i], now[i]);
		if (__builtin_expect(spent == cell->last, 1))
			__sync_fetch_and_add(&cell->repeats, 1);
		else
			end_repeats(cell, key, i, spent);
	}

	if (!set.hist)
		return;
	for_each_event() {
		if (!(call->uncounted & 1 << i))
			add_to_hist(key * set.nr_events + i, now[i] - call->events[i].start);
	}
}

#endif /* BPFPMU_BPF_SUMS_BPF_H */
