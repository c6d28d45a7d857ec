// SPDX-License-Identifier: GPL-2.0
/*
 * What does one call of a kernel function cost?  Read the counters in a kprobe
 * and again in a kretprobe.
 *
 * The events follow one thread, so a call is charged correctly even if it
 * sleeps or moves to another CPU of the same PMU.  The difference includes the
 * way out of one probe and into the other, and any interrupt in between.
 */
#include <linux/bpf.h>
#include <linux/errno.h>
#include <bpf/bpf_helpers.h>

#include "func_cost.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, NR_EVENTS);
	__type(key, __u32);
	__type(value, __u32);
} counters SEC(".maps");

__u32 thread;
__u64 calls;
struct cost costs[NR_EVENTS];
long error;

__s64 start[NR_EVENTS];
__u32 depth;

static int is_other_thread(void)
{
	return (__u32)bpf_get_current_pid_tgid() != thread;
}

SEC("kprobe")
int on_entry(void *ctx)
{
	/* A recursive call is part of the outermost one. */
	if (is_other_thread() || depth++)
		return 0;

	for (int i = 0; i < NR_EVENTS; i++)
		start[i] = bpf_perf_event_read(&counters, i);
	return 0;
}

SEC("kretprobe")
int on_return(void *ctx)
{
	__s64 end[NR_EVENTS];

	if (is_other_thread() || !depth || --depth)
		return 0;

	for (int i = 0; i < NR_EVENTS; i++)
		end[i] = bpf_perf_event_read(&counters, i);

	for (int i = 0; i < NR_EVENTS; i++) {
		__u64 spent = end[i] - start[i];

		/* The slot of an event that the PMU lacks is empty. */
		if (start[i] == -ENOENT)
			continue;
		if (start[i] < 0 || end[i] < 0) {
			error = start[i] < 0 ? start[i] : end[i];
			return 0;
		}
		costs[i].total += spent;
		if (!calls || spent < costs[i].min)
			costs[i].min = spent;
		if (spent > costs[i].max)
			costs[i].max = spent;
	}
	calls++;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
