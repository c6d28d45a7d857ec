// SPDX-License-Identifier: GPL-2.0
/* The least that a program can do on each kind of probe. */
#include "kfuncs.bpf.h"

static __always_inline int empty(void *ctx)
{
	return 0;
}

#define PROBE_SET empty
#include "probes.bpf.h"

EVENT_ARRAY(1, 0) meter SEC(".maps");

__s64 previous, latest;

static __always_inline int pair(void *ctx)
{
	__s64 now = bpf_perf_event_read(&meter, 0);

	previous = latest;
	latest = now;
	return 0;
}

#define PROBE_SET pair
#include "probes.bpf.h"

char LICENSE[] SEC("license") = "GPL";
