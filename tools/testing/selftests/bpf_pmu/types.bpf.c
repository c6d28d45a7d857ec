// SPDX-License-Identifier: GPL-2.0
/* The same reads and gate calls, from types of program that do not trace, or that can sleep. */
#include "arch.h"
#include "kfuncs.bpf.h"
#include "types.h"

EVENT_ARRAY(1, 0) counters SEC(".maps");

EVENT_ARRAY(1, BPF_F_SAMPLE_GATE) gated SEC(".maps");

struct outcome outcome;

static __always_inline int use_everything(void)
{
	outcome.count = bpf_perf_event_read(&counters, 0);
	bpf_perf_event_read_value(&counters, 0, &outcome.value, sizeof(outcome.value));
	bpf_perf_event_read_batch(&counters, 0, &outcome.reading, sizeof(outcome.reading));
	bpf_perf_event_sample_enable(&gated, 0);
	bpf_perf_event_sample_enable(&gated, 0);
	bpf_perf_event_sample_enable(&gated, 0);
	bpf_perf_event_sample_disable(&gated, 0);
	outcome.gate = bpf_perf_event_sample_reset(&gated, 0);
	return 0;
}

SEC("?xdp")
int in_xdp(void *ctx)
{
	return use_everything();
}

SEC("?tc")
int in_tc(void *ctx)
{
	return use_everything();
}

SEC("?socket")
int in_socket(void *ctx)
{
	return use_everything();
}

SEC("?syscall")
int in_syscall(void *ctx)
{
	return use_everything();
}

SEC("?fentry.s/" SYS_PREFIX "getpgid")
int in_fentry(void *ctx)
{
	return use_everything();
}

SEC("?uprobe.s//proc/self/exe:probed")
int in_uprobe(void *ctx)
{
	return use_everything();
}

char LICENSE[] SEC("license") = "GPL";
