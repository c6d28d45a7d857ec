// SPDX-License-Identifier: GPL-2.0
/* bpfpmu func: add up the calls of each row, and what they cost. */
#include "bpf/kernel_calls.bpf.h"
#include "bpf/switch.bpf.h"
#include "bpf/user_calls.bpf.h"

struct row_and_cells {
	struct row row;
	struct cell cells[MAX_EVENTS];
};

/* The loader sets the size of a value, for the events that are in use. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(__u32));
} rows SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct hist);
} hists SEC(".maps");

/* Of the half that is being filled. */
__u32 first_row;

static __always_inline void count_call(__u32 number, enum call_turn turn)
{
	__u32 key = first_row + number;
	struct row *row = bpf_map_lookup_elem(&rows, &key);

	if (!row)
		return;

	__sync_fetch_and_add(turn == CALL_ENTERED ? &row->entered :
			     turn == CALL_LOST ? &row->lost : &row->unmeasured, 1);
	if (turn == CALL_UNMEASURED)
		__sync_fetch_and_add(&row->calls, 1);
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

/* The sums are atomic, as a program can be preempted by another on its CPU. */
static __always_inline void add_to_cell(struct cell *cell, struct call_event *event, __u64 now)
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
	if (spent > cell->max)
		cell->max = spent;
	if (~spent > cell->inverted_min)
		cell->inverted_min = ~spent;
}

static __always_inline void charge_call(struct call *call, const __u64 *now)
{
	__u32 key = first_row + call->row;
	struct row_and_cells *sums = bpf_map_lookup_elem(&rows, &key);

	if (!sums)
		return;

	__sync_fetch_and_add(&sums->row.calls, 1);
	if (call->nested)
		__sync_fetch_and_add(&sums->row.nested, call->nested);

	for_each_event() {
		if (__builtin_expect(call->uncounted & 1 << i, 0))
			__sync_fetch_and_add(&sums->cells[i].uncounted, 1);
		else
			add_to_cell(&sums->cells[i], &call->events[i], now[i]);
	}

	if (!set.hist)
		return;
	for_each_event() {
		if (!(call->uncounted & 1 << i))
			add_to_hist(key * set.nr_events + i, now[i] - call->events[i].start);
	}
}

char LICENSE[] SEC("license") = "GPL";
