// SPDX-License-Identifier: GPL-2.0
/* Reads, snapshots and gate calls on request.  It loads on any kernel that bpfpmu supports. */
#include <linux/errno.h>
#include <linux/perf_event.h>

#include "bpf/at_probe.h"
#include "selftest/code.h"

#define MAX_ENTRIES	32

char LICENSE[] SEC("license") = "GPL";

struct event_array {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} counter SEC(".maps"), gated SEC(".maps");

/* The count or the error of the last read; or what the counter saw of the last measurement. */
__s64 result;

SEC("raw_tp")
int by_read(void *ctx)
{
	result = bpf_perf_event_read(&counter, 0);
	return 0;
}

SEC("raw_tp")
int by_read_value(void *ctx)
{
	struct bpf_perf_event_value value;

	result = bpf_perf_event_read_value(&counter, 0, &value, sizeof(value)) ?: value.counter;
	return 0;
}

SEC("raw_tp")
int by_batch(void *ctx)
{
	struct bpf_perf_event_reading reading;

	if (bpf_pmu_has_batch())
		result = bpf_perf_event_read_batch(&counter, 0, &reading, sizeof(reading)) ?:
			 reading.value.counter;
	return 0;
}

static __always_inline int note_cost(__s64 first, __s64 second)
{
	result = first < 0 ? first : second < 0 ? second :
		 second < first ? -ERANGE : second - first;
	return 0;
}

/* The end of one read and the start of the next make a whole one. */
SEC("raw_tp")
int cost_of_read(void *ctx)
{
	__s64 first = bpf_perf_event_read(&counter, 0);

	return note_cost(first, bpf_perf_event_read(&counter, 0));
}

struct perf_branch_entry entries[MAX_ENTRIES];
__s64 size;

SEC("raw_tp")
int cost_of_snapshot(void *ctx)
{
	__s64 first = bpf_perf_event_read(&counter, 0);

	size = bpf_get_branch_snapshot(entries, sizeof(entries), 0);
	return note_cost(first, bpf_perf_event_read(&counter, 0));
}

bool held;

/* Another task's call can spoil a trial, but to ask whose it is would waste entries. */
SEC("fexit/" PROBED_FUNCTION)
int plain_snapshot(void *ctx)
{
	size = bpf_get_branch_snapshot(entries, sizeof(entries), 0);
	return 0;
}

SEC("fexit/" PROBED_FUNCTION)
int held_snapshot(void *ctx)
{
	size = bpf_get_branch_snapshot(entries, sizeof(entries), AT_PROBE);
#ifdef BPF_PMU_AT_PROBE
	held = bpf_pmu_has_at_probe() && bpf_branch_snapshot_at_probe();
#endif
	return 0;
}

__s64 samples;

SEC("perf_event")
int count_sample(void *ctx)
{
	samples++;
	return 0;
}

SEC("raw_tp")
int enable_gate(void *ctx)
{
	if (bpf_pmu_has_gates())
		result = bpf_perf_event_sample_enable(&gated, 0);
	return 0;
}

SEC("raw_tp")
int disable_gate(void *ctx)
{
	if (bpf_pmu_has_gates())
		result = bpf_perf_event_sample_disable(&gated, 0);
	return 0;
}
