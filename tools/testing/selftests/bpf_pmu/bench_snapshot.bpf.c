// SPDX-License-Identifier: GPL-2.0
/* A snapshot on each kind of probe, and one between two reads of a meter. */
#include <linux/perf_event.h>

#include "kfuncs.bpf.h"

struct perf_branch_entry entries[32];
long size;

static __always_inline int snapshot(void *ctx)
{
	size = bpf_get_branch_snapshot(entries, sizeof(entries), 0);
	return 0;
}

#define PROBE_SET snapshot
#include "probes.bpf.h"

EVENT_ARRAY(1, 0) meter SEC(".maps");

__s64 first, second;

static __always_inline int read_twice(int with_snapshot)
{
	__s64 before = bpf_perf_event_read(&meter, 0);
	long result = with_snapshot ? bpf_get_branch_snapshot(entries, sizeof(entries), 0) : 0;

	second = bpf_perf_event_read(&meter, 0);
	first = before;
	size = result;
	return 0;
}

SEC("raw_tp")
int around_nothing(void *ctx)
{
	return read_twice(0);
}

SEC("raw_tp")
int around_snapshot(void *ctx)
{
	return read_twice(1);
}

char LICENSE[] SEC("license") = "GPL";
