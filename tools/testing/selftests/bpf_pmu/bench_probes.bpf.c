// SPDX-License-Identifier: GPL-2.0
/* The least that a program can do on each kind of probe. */
#include <linux/perf_event.h>

#include "kfuncs.bpf.h"

/* BPF_F_BRANCH_AT_PROBE, which this tree's headers need not have. */
#define AT_PROBE	0x40000000

struct perf_branch_entry entries[32];
long size;

static __always_inline int snapshot(void *ctx)
{
	size = bpf_get_branch_snapshot(entries, sizeof(entries), 0);
	return 0;
}

#define PROBE_SET snapshot
#include "probes.bpf.h"

static __always_inline int at_probe(void *ctx)
{
	size = bpf_get_branch_snapshot(entries, sizeof(entries), AT_PROBE);
	return 0;
}

#define PROBE_SET at_probe
#include "probes.bpf.h"

static __always_inline int empty(void *ctx)
{
	return 0;
}

#define PROBE_SET empty
#include "probes.bpf.h"

int never;

/* Asks for the hold, and then filters out every hit. */
static __always_inline int held(void *ctx)
{
	return never ? at_probe(ctx) : 0;
}

#define PROBE_SET held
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
