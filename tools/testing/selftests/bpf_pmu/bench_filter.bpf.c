// SPDX-License-Identifier: GPL-2.0
/* What a kernel without gates can do: drop the samples outside the region. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

int in_region;

SEC("perf_event")
int filter(void *ctx)
{
	return in_region;
}

char LICENSE[] SEC("license") = "GPL";
