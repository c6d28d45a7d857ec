// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "sample_gate/top-1"

/* The loader sets this just before a frame starts, and clears it just after. */
int in_frame;
__u32 inside, outside;

SEC("perf_event")
int on_sample(void *ctx)
{
	if (in_frame)
		inside++;
	else
		outside++;
	return 0;
}

/* The page declares this kfunc too, and loading a call checks the declaration. */
SEC("raw_tp")
int reset(void *ctx)
{
	return bpf_perf_event_sample_reset(&events, BPF_F_WHOLE_MAP);
}

char LICENSE[] SEC("license") = "GPL";
