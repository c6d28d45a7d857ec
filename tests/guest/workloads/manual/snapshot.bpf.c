// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/perf_event.h>
#include <linux/ptrace.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "branch_at_probe/top-1"
#include "branch_at_probe/on-a-kernel-without-the-flag-1"
#include "branch_at_probe/which-probes-hold-1"

char LICENSE[] SEC("license") = "GPL";
