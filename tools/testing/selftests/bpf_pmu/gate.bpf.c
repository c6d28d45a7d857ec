// SPDX-License-Identifier: GPL-2.0
/* Calls of the gate's kfuncs, on request and from probes; and a sample counter. */
#include <linux/bpf_perf_event.h>

#include "kfuncs.bpf.h"
#include <bpf/bpf_tracing.h>

#include "gate.h"

EVENT_ARRAY(SLOTS, BPF_F_SAMPLE_GATE) gated SEC(".maps");

EVENT_ARRAY(SLOTS, 0) plain SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SLOTS);
	__type(key, __u32);
	__type(value, __u64);
} array SEC(".maps");

/* Its arguments are an enum gate_call and the flags. */
SEC("raw_tp")
int call(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 flags = ctx->args[1];

	switch (ctx->args[0]) {
	case ENABLE:
		return bpf_perf_event_sample_enable(&gated, flags);
	case DISABLE:
		return bpf_perf_event_sample_disable(&gated, flags);
	case RESET:
		return bpf_perf_event_sample_reset(&gated, flags);
	case ENABLE_IN_PLAIN_MAP:
		return bpf_perf_event_sample_enable(&plain, flags);
	case ENABLE_IN_ARRAY:
		return bpf_perf_event_sample_enable(&array, flags);
	default:
		return bpf_perf_event_read(&gated, flags);
	}
}

__u64 inside_start, outside_start, outside_end;
int in_region;
struct tally tallies[2];

/* An event's own program runs after its gate.  The cookie chooses the tally. */
SEC("perf_event")
int count_sample(struct bpf_perf_event_data *ctx)
{
	struct tally *tally = &tallies[bpf_get_attach_cookie(ctx) & 1];
	__u64 ip = PT_REGS_IP(&ctx->regs);

	if (ip < inside_start || ip >= outside_end)
		__sync_fetch_and_add(&tally->elsewhere, 1);
	else if (ip < outside_start)
		__sync_fetch_and_add(&tally->inside, 1);
	else
		__sync_fetch_and_add(&tally->outside, 1);

	if (in_region)
		__sync_fetch_and_add(&tally->in_region, 1);
	return 1;
}

__u64 opens, open_errors;

/* Opens the whole map, and leaves it open. */
static __always_inline int opener(void *ctx)
{
	if (bpf_perf_event_sample_enable(&gated, BPF_F_WHOLE_MAP))
		open_errors++;
	else
		__sync_fetch_and_add(&opens, 1);
	return 0;
}

#define PROBE_SET opener
#include "probes.bpf.h"

SEC("?perf_event")
int opener_nmi(void *ctx)
{
	return opener(ctx);
}

SEC("?uprobe//proc/self/exe:uprobe_target")
int opener_uprobe(void *ctx)
{
	return opener(ctx);
}

static int idle(__u32 round, void *arg)
{
	return 0;
}

/*
 * A region of args[0] rounds.  Run on another CPU, it has interrupts off.  The mark is inside the
 * calls: if this CPU stalled between the two, the others' samples would pass for lost.
 */
SEC("?raw_tp")
int region(struct bpf_raw_tracepoint_args *ctx)
{
	bpf_perf_event_sample_enable(&gated, BPF_F_WHOLE_MAP);
	in_region = 1;
	bpf_loop(ctx->args[0], idle, NULL, 0);
	in_region = 0;
	bpf_perf_event_sample_disable(&gated, BPF_F_WHOLE_MAP);
	return 0;
}

__s64 spent;

static __always_inline int measure(int pair, __u64 flags)
{
	__s64 before = bpf_perf_event_read(&plain, 0);

	if (pair) {
		bpf_perf_event_sample_enable(&gated, flags);
		bpf_perf_event_sample_disable(&gated, flags);
	}
	spent = bpf_perf_event_read(&plain, 0) - before;
	return 0;
}

SEC("?raw_tp")
int no_pair(void *ctx)
{
	return measure(0, 0);
}

SEC("?raw_tp")
int pair_for_map(void *ctx)
{
	return measure(1, BPF_F_WHOLE_MAP);
}

SEC("?raw_tp")
int pair_for_cpu(void *ctx)
{
	return measure(1, BPF_F_CURRENT_CPU);
}

char LICENSE[] SEC("license") = "GPL";
