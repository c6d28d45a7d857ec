// SPDX-License-Identifier: GPL-2.0
/*
 * The leader: one for each event, whatever the number of sessions.  It reads the
 * counter at each context switch, and followers attach to its exit.
 */
#include "bpf/counter.bpf.h"

char LICENSE[] SEC("license") = "GPL";

/* Only perf's followers use this, but one can attach at any time. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct bpf_perf_event_value);
} diff_readings SEC(".maps");

SEC(".rodata") bool has_read_value;

/* Followers know it by this name. */
SEC("raw_tp/sched_switch")
int on_switch(__u64 *ctx)
{
	struct bpf_perf_event_value now, *prev, *diff;
	__u32 zero = 0;

	prev = bpf_map_lookup_elem(&prev_readings, &zero);
	diff = bpf_map_lookup_elem(&diff_readings, &zero);
	if (!prev || !diff)
		return 0;

	/* The followers run all the same, and must find nothing new. */
	if (!read_counter(&now, has_read_value))
		now = *prev;

	diff->counter = now.counter - prev->counter;
	diff->enabled = now.enabled - prev->enabled;
	diff->running = now.running - prev->running;
	*prev = now;
	return 0;
}
