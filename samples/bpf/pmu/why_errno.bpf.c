// SPDX-License-Identifier: GPL-2.0
/*
 * Which branch made a call fail?  Take a snapshot of the CPU's last branches as
 * it returns.
 *
 * The recorder holds 32 branches at most, and runs until the snapshot.  So take
 * that first, and only then call a helper to see if it was wanted.  The same
 * code serves as an fexit program and as a kretprobe, which takes many more
 * branches to reach.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "why_errno.h"

/* A snapshot is too large for the stack. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct snapshot);
} scratch SEC(".maps");

__u32 thread;
struct snapshot result;

static __always_inline int take_snapshot(void)
{
	__u32 zero = 0;
	struct snapshot *s = bpf_map_lookup_elem(&scratch, &zero);

	if (!s)
		return 0;

	s->size = bpf_get_branch_snapshot(s->entries, sizeof(s->entries), 0);
	if ((__u32)bpf_get_current_pid_tgid() == thread)
		bpf_probe_read_kernel(&result, sizeof(result), s);
	return 0;
}

SEC("?fexit/__x64_sys_perf_event_open")
int on_fexit(void *ctx)
{
	return take_snapshot();
}

SEC("?kretprobe/__x64_sys_perf_event_open")
int on_kretprobe(void *ctx)
{
	return take_snapshot();
}

char LICENSE[] SEC("license") = "GPL";
