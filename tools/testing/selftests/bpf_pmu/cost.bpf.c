// SPDX-License-Identifier: GPL-2.0
/* The least that a program can do with each helper. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} instructions SEC(".maps");

__s64 first, second;

SEC("raw_tp")
int read_twice(void *ctx)
{
	__s64 a = bpf_perf_event_read(&instructions, 0);
	__s64 b = bpf_perf_event_read(&instructions, 0);

	first = a;
	second = b;
	return 0;
}

SEC("?raw_tp")
int read_value_twice(void *ctx)
{
	struct bpf_perf_event_value a, b;

	bpf_perf_event_read_value(&instructions, 0, &a, sizeof(a));
	bpf_perf_event_read_value(&instructions, 0, &b, sizeof(b));

	first = a.counter;
	second = b.counter;
	return 0;
}

struct perf_branch_entry entries[32];
long size;

static __always_inline int snapshot(void)
{
	size = bpf_get_branch_snapshot(entries, sizeof(entries), 0);
	return 0;
}

SEC("?fentry/__x64_sys_umask")
int fentry(void *ctx)
{
	return snapshot();
}

SEC("?fexit/__x64_sys_umask")
int fexit(void *ctx)
{
	return snapshot();
}

SEC("?kprobe/__x64_sys_umask")
int kprobe(void *ctx)
{
	return snapshot();
}

SEC("?kretprobe/__x64_sys_umask")
int kretprobe(void *ctx)
{
	return snapshot();
}

SEC("?kprobe.multi/__x64_sys_umask")
int kprobe_multi(void *ctx)
{
	return snapshot();
}

SEC("?kretprobe.multi/__x64_sys_umask")
int kretprobe_multi(void *ctx)
{
	return snapshot();
}

char LICENSE[] SEC("license") = "GPL";
