// SPDX-License-Identifier: GPL-2.0
/* bpfpmu func: add up the calls of each row, and what they cost. */
#include "bpf/kernel_calls.bpf.h"
#include "bpf/user_calls.bpf.h"

#define TABLE(kind, value_type) struct {	\
	__uint(type, kind);			\
	__type(key, __u32);			\
	__type(value, value_type);		\
}

TABLE(BPF_MAP_TYPE_PERCPU_ARRAY, struct row) rows SEC(".maps");
TABLE(BPF_MAP_TYPE_PERCPU_ARRAY, struct cell) cells SEC(".maps");
TABLE(BPF_MAP_TYPE_ARRAY, struct hist) hists SEC(".maps");

__u32 half;

static __always_inline void count_call(__u32 number, enum call_turn turn)
{
	__u32 key = half * set.nr_rows + number;
	struct row *row = bpf_map_lookup_elem(&rows, &key);

	if (row)
		__sync_fetch_and_add(turn == CALL_ENTERED ? &row->entered :
				     turn == CALL_RETURNED ? &row->calls :
				     turn == CALL_LOST ? &row->lost : &row->unmeasured, 1);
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

static __always_inline void charge_call(const struct call *call, __u32 event, __u64 spent)
{
	__u32 key = (half * set.nr_rows + call->row) * set.nr_events + event;
	struct cell *cell = bpf_map_lookup_elem(&cells, &key);
	struct hist *hist;
	__u64 bucket;

	if (!cell)
		return;

	__sync_fetch_and_add(&cell->counted, 1);
	__sync_fetch_and_add(&cell->sum, spent);
	/* The inner calls have added their own, which holds even if this one never returns. */
	__sync_fetch_and_add(&cell->total, spent - call->recursion[event]);
	__sync_fetch_and_add(&cell->self, spent - call->children[event]);
	if (spent > cell->max)
		cell->max = spent;
	if (~spent > cell->inverted_min)
		cell->inverted_min = ~spent;

	hist = set.hist ? bpf_map_lookup_elem(&hists, &key) : NULL;
	if (hist) {
		bucket = significant_bits(spent);
		__sync_fetch_and_add(&hist->buckets[bucket < HIST_BUCKETS ? bucket :
						    HIST_BUCKETS - 1], 1);
	}
}

char LICENSE[] SEC("license") = "GPL";
