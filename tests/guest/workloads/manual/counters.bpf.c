// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "pmu/top-2"
#include "pmu/several-at-once-1"

char LICENSE[] SEC("license") = "GPL";
