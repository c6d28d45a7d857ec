// SPDX-License-Identifier: GPL-2.0
/* One call of a gate's kfunc, on another program's map. */
#include <bpf/bpf_pmu.h>

#include "gate/gate.h"

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} gated SEC(".maps");

SEC("syscall")
int change_gate(struct gate_request *request)
{
	if (request->action == GATE_ENABLE)
		return bpf_perf_event_sample_enable(&gated, request->flags);
	if (request->action == GATE_DISABLE)
		return bpf_perf_event_sample_disable(&gated, request->flags);
	return bpf_perf_event_sample_reset(&gated, request->flags);
}
