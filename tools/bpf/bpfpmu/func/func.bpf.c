// SPDX-License-Identifier: GPL-2.0
/* bpfpmu func: add up the calls of each row, whoever has made them. */
#include "bpf/interrupts.bpf.h"
#include "bpf/switch.bpf.h"
#include "bpf/user_calls.bpf.h"

static __always_inline bool is_root(__u32 row)
{
	return true;
}

static __always_inline __u32 tally_of_root(__u32 row)
{
	return row;
}

static __always_inline __u32 tally_of(const struct call *call)
{
	return call->row;
}

static __always_inline void place_root(struct state *state, struct call *call)
{
}

static __always_inline void place_callee(struct state *state, struct call *call)
{
}

char LICENSE[] SEC("license") = "GPL";
