/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's event and its last reading, which its followers here use too. */
#ifndef BPFPMU_BPF_COUNTER_BPF_H
#define BPFPMU_BPF_COUNTER_BPF_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

/* These have the names and shapes of perf's, as the leader can be either's. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(map_flags, BPF_F_PRESERVE_ELEMS);
	__type(key, __u32);
	__type(value, int);
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct bpf_perf_event_value);
} prev_readings SEC(".maps");

/* Without the helper that gives times the event is pinned, and runs if it reads. */
static __always_inline bool read_counter(struct bpf_perf_event_value *value, bool has_read_value)
{
	if (has_read_value)
		return !bpf_perf_event_read_value(&events, BPF_F_CURRENT_CPU, value,
						  sizeof(*value));

	value->counter = bpf_perf_event_read(&events, BPF_F_CURRENT_CPU);
	value->enabled = bpf_ktime_get_ns();
	value->running = value->enabled;
	return (__s64)value->counter >= 0;
}

#endif /* BPFPMU_BPF_COUNTER_BPF_H */
