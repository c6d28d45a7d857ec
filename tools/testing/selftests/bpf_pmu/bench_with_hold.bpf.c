// SPDX-License-Identifier: GPL-2.0
/* Programs that ask for BPF_F_BRANCH_AT_PROBE, on each kind of probe. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>

struct perf_branch_entry entries[32];
long size;

static __always_inline int at_probe(void *ctx)
{
	size = bpf_get_branch_snapshot(entries, sizeof(entries), BPF_F_BRANCH_AT_PROBE);
	return 0;
}

#define PROBE_SET at_probe
#include "probes.bpf.h"

int never;

/* Asks for the hold, and then filters out every hit. */
static __always_inline int held(void *ctx)
{
	return never ? at_probe(ctx) : 0;
}

#define PROBE_SET held
#include "probes.bpf.h"

char LICENSE[] SEC("license") = "GPL";
