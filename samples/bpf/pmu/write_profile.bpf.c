// SPDX-License-Identifier: GPL-2.0
/*
 * Profile only write(2): open a gate as one thread enters it, and close the gate
 * as it returns.
 *
 * The event follows that thread, so one slot is enough wherever it runs.  To
 * profile all tasks takes a slot per CPU and a program on sched_switch, which
 * "perf record --gate" has.
 */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_pmu.h>
#include <bpf/bpf_tracing.h>

#include "write_profile.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(map_flags, BPF_F_SAMPLE_GATE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} gated SEC(".maps");

__u32 thread;

SEC("fentry/ksys_write")
int on_entry(void *ctx)
{
	if ((__u32)bpf_get_current_pid_tgid() == thread)
		bpf_perf_event_sample_enable(&gated, 0);
	return 0;
}

SEC("fexit/ksys_write")
int on_return(void *ctx)
{
	if ((__u32)bpf_get_current_pid_tgid() == thread)
		bpf_perf_event_sample_disable(&gated, 0);
	return 0;
}

__u32 nr_samples;
__u64 samples[MAX_SAMPLES];

/* Runs only for the samples that the gate lets through. */
SEC("perf_event")
int on_sample(struct bpf_perf_event_data *ctx)
{
	__u64 n = nr_samples;

	if (n < MAX_SAMPLES) {
		samples[n] = PT_REGS_IP(&ctx->regs);
		nr_samples = n + 1;
	}
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
