// SPDX-License-Identifier: GPL-2.0
/*
 * The smallest use of a counter: at each write(2), read this CPU's.
 *
 * A program can read only the CPU that it runs on, so the map has one event
 * for each, and BPF_F_CURRENT_CPU picks the slot.
 */
#include <linux/bpf.h>
#include <linux/ptrace.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} latest SEC(".maps");

long error;

SEC("ksyscall/write")
int on_write(struct pt_regs *ctx)
{
	__s64 count = bpf_perf_event_read(&counters, BPF_F_CURRENT_CPU);
	__u32 zero = 0;

	/* The count and the error share the return value. */
	if (count < 0)
		error = count;
	else
		bpf_map_update_elem(&latest, &zero, &count, BPF_ANY);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
