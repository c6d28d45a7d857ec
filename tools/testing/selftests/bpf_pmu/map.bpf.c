// SPDX-License-Identifier: GPL-2.0
/* The uses of a perf event array other than a plain read. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "arch.h"
#include "kfuncs.bpf.h"

struct event_array {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} inner SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, struct event_array);
} outer SEC(".maps") = { .values = { &inner } };

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} output SEC(".maps");

__u64 message;
long result;

SEC("raw_tp")
int send(void *ctx)
{
	result = bpf_perf_event_output(ctx, &output, BPF_F_CURRENT_CPU, &message,
				       sizeof(message));
	return 0;
}

static __always_inline int read_inner(void)
{
	__u32 zero = 0;
	void *map = bpf_map_lookup_elem(&outer, &zero);

	if (map)
		result = bpf_perf_event_read(map, 0);
	return 0;
}

SEC("raw_tp")
int nested(void *ctx)
{
	return read_inner();
}

SEC("?fentry.s/" SYS_PREFIX "getpgid")
int nested_sleepable(void *ctx)
{
	return read_inner();
}

char LICENSE[] SEC("license") = "GPL";
