// SPDX-License-Identifier: GPL-2.0
/* bpfpmu why: when a function returns an error, count the branches that led there. */
#include <linux/perf_event.h>

#include "bpf/follow.bpf.h"

#include "bpf/at_probe.h"
#include "why/why.h"

bool bpf_branch_snapshot_at_probe(void)
	__ksym __weak;

struct scratch {
	bool held;	/* the probe had stopped the recorder, at the last call */
	struct perf_branch_entry entries[MAX_BRANCHES];
	struct failure failure;
};

/* The kernel does not run one fexit program twice at once on a CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct scratch);
} scratches SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_PATHS);
	__type(key, __u64);
	__type(value, struct failure);
} failures SEC(".maps");

/* Our events that keep the recorders running. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, int);
} recorders SEC(".maps");

struct why_settings set SEC(".rodata.why");
struct why_totals totals;

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static void record(struct scratch *scratch, long error)
{
	struct failure *failure = &scratch->failure, *known;
	__u64 hash = mix(0, error);

	__builtin_memset(failure->branches, 0, sizeof(failure->branches));
	failure->nr_branches = 0;
	for (int i = 0; i < MAX_BRANCHES && scratch->entries[i].from; i++) {
		const struct perf_branch_entry *entry = &scratch->entries[i];
		__u64 at;

		/* Were the number kept in a register, the verifier would try each value. */
		barrier();
		at = failure->nr_branches;

		/* AMD also records the guesses that it took back. */
		if (entry->spec == PERF_BR_SPEC_WRONG_PATH || at >= MAX_BRANCHES)
			continue;

		failure->branches[at].from = entry->from;
		failure->branches[at].to = entry->to;
		failure->nr_branches = at + 1;
		hash = mix(mix(hash, entry->from), entry->to);
	}

	known = bpf_map_lookup_elem(&failures, &hash);
	if (!known) {
		failure->count = 0;
		failure->error = error;
		bpf_get_current_comm(failure->comm, sizeof(failure->comm));
		bpf_map_update_elem(&failures, &hash, failure, BPF_NOEXIST);
		known = bpf_map_lookup_elem(&failures, &hash);
	}
	__sync_fetch_and_add(known ? &known->count : &totals.no_room, 1);
}

SEC("fexit")
int on_return(void *ctx)
{
	struct scratch *scratch;
	long size = 0, error;
	__u32 zero = 0;
	__u64 value;
	bool early;

	scratch = bpf_map_lookup_elem(&scratches, &zero);
	if (!scratch)
		return 0;

	/*
	 * Unless the probe has stopped the recorder, each branch from here on costs one.
	 * So would asking whether it has, and the answer seldom changes.
	 */
	early = !scratch->held;
	if (early)
		size = bpf_get_branch_snapshot(scratch->entries, sizeof(scratch->entries), 0);
	scratch->held = set.at_probe && bpf_branch_snapshot_at_probe();

	if (!is_followed(bpf_get_current_task_btf()) || !on_wanted_cpu())
		return 0;
	__sync_fetch_and_add(&totals.calls, 1);

	bpf_get_func_ret(ctx, &value);
	error = set.returns_int ? -(long)(int)value : -(long)value;
	if (error <= 0 || error > MAX_ERRNO || (set.only_error && error != set.only_error))
		return 0;

	if (set.at_probe && !early)
		size = bpf_get_branch_snapshot(scratch->entries, sizeof(scratch->entries),
					       AT_PROBE);
	/* Where ours is not running, another's can be, with a filter that drops branches. */
	if (size < 0 || (__s64)bpf_perf_event_read(&recorders, BPF_F_CURRENT_CPU) < 0)
		__sync_fetch_and_add(&totals.no_snapshot, 1);
	else
		record(scratch, error);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
