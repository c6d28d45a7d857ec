// SPDX-License-Identifier: GPL-2.0
/* Each program makes one kind of call twice in a row.  Slot 0 holds the meter. */
#include "kfuncs.bpf.h"

EVENT_ARRAY(1024, 0) events SEC(".maps");

__s64 first, second;
long result;
__u64 slot;

static __always_inline int read_twice(__u64 flags)
{
	__s64 a = bpf_perf_event_read(&events, flags);
	__s64 b = bpf_perf_event_read(&events, flags);

	first = a;
	second = b;
	return 0;
}

SEC("raw_tp")
int read_slot(void *ctx)
{
	return read_twice(0);
}

SEC("raw_tp")
int read_current_cpu(void *ctx)
{
	return read_twice(BPF_F_CURRENT_CPU);
}

SEC("raw_tp")
int read_variable_slot(void *ctx)
{
	return read_twice(slot);
}

static __always_inline int read_values_twice(int n)
{
	struct bpf_perf_event_value values[2][4];

#pragma unroll
	for (int i = 0; i < 2 * n; i++)
		bpf_perf_event_read_value(&events, i % n, &values[i / n][i % n],
					  sizeof(**values));

	first = values[0][0].counter;
	second = values[1][0].counter;
	return 0;
}

SEC("raw_tp")
int read_value(void *ctx)
{
	return read_values_twice(1);
}

SEC("raw_tp")
int read_value_of_4(void *ctx)
{
	return read_values_twice(4);
}

SEC("?raw_tp")
int batch_of_4(void *ctx)
{
	struct bpf_perf_event_reading a[4], b[4];

	bpf_perf_event_read_batch(&events, 0, a, sizeof(a));
	result = bpf_perf_event_read_batch(&events, 0, b, sizeof(b));

	first = a[0].value.counter;
	second = b[0].value.counter;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
