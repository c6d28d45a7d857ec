// SPDX-License-Identifier: GPL-2.0
/* Batches of reads, on request and from each type of program. */
#include "kfuncs.bpf.h"

#define ROOM	(BPF_PERF_EVENT_BATCH_MAX + 1)

EVENT_ARRAY(1024, 0) events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, __u64);
} numbers SEC(".maps");

__u64 flags;
__u32 size;
int wrong_map;
int result;
struct bpf_perf_event_reading readings[ROOM];

static __always_inline int batch(void *ctx)
{
	__u64 bytes = size;

	if (bytes > sizeof(readings))
		return 0;

	if (wrong_map)
		result = bpf_perf_event_read_batch(&numbers, flags, readings, bytes);
	else
		result = bpf_perf_event_read_batch(&events, flags, readings, bytes);
	return 0;
}

#define PROBE_SET batch
#include "probes.bpf.h"

SEC("raw_tp")
int batch_now(void *ctx)
{
	return batch(ctx);
}

__u64 nmis, nmi_errors, nmi_falls;
static struct bpf_perf_event_reading last[2];

SEC("?perf_event")
int in_overflow(void *ctx)
{
	struct bpf_perf_event_reading now[2];

	nmi_errors += !!bpf_perf_event_read_batch(&events, 0, now, sizeof(now));
	for (int i = 0; i < 2; i++) {
		nmi_falls += now[i].value.counter <= last[i].value.counter ||
			     now[i].value.enabled < last[i].value.enabled ||
			     now[i].value.running < last[i].value.running;
		last[i] = now[i];
	}
	nmis++;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
