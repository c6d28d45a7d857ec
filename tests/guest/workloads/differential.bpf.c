// SPDX-License-Identifier: GPL-2.0
/* Each helper that stock has for the map, on request. */
#include "kfuncs.bpf.h"

/* User space swaps the inner map, so the verifier cannot know it. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, EVENT_ARRAY(4, 0));
} outer SEC(".maps");

EVENT_ARRAY(4, 0) named SEC(".maps");

struct bpf_perf_event_value value;
long result;

static __always_inline long call_on(void *ctx, void *map, __u64 what, __u64 flags)
{
	switch (what) {
	case 0:
		return bpf_perf_event_read(map, flags);
	case 1:
		return bpf_perf_event_read(map, 1);
	case 2:
		return bpf_perf_event_read(map, BPF_F_CURRENT_CPU);
	case 3:
		return bpf_perf_event_read_value(map, flags, &value, sizeof(value));
	case 4:
		return bpf_perf_event_read_value(map, flags, &value, sizeof(value) - 8);
	default:
		return bpf_perf_event_output(ctx, map, flags, &value, sizeof(value));
	}
}

/* Its arguments are the call, its flags, and whether to use the inner map. */
SEC("raw_tp")
int call(struct bpf_raw_tracepoint_args *ctx)
{
	__u32 zero = 0;
	void *inner = bpf_map_lookup_elem(&outer, &zero);

	if (ctx->args[2] && inner)
		result = call_on(ctx, inner, ctx->args[0], ctx->args[1]);
	else
		result = call_on(ctx, &named, ctx->args[0], ctx->args[1]);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
