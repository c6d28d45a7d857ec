// SPDX-License-Identifier: GPL-2.0
/*
 * bpf_get_branch_snapshot().
 *
 * Passing through the helper costs a branch record.  So for JITed programs
 * the verifier calls the back end itself when the flags are valid, and the
 * helper must add nothing to what the back end does in that case.
 *
 * BPF_F_BRANCH_AT_PROBE has done its work by the time of the call: it made the
 * probe hold the recorder, and the back end sees that for itself.
 */
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/perf_snapshot.h>

#include "bpf_branch_snapshot.h"

BPF_CALL_3(bpf_get_branch_snapshot, void *, buf, u32, size, u64, flags)
{
	if (unlikely(flags & ~BPF_F_BRANCH_AT_PROBE))
		return perf_snapshot_fail(buf, size, -EINVAL);

	return static_call(perf_snapshot)(buf, size);
}

const struct bpf_func_proto bpf_get_branch_snapshot_proto = {
	.func		= bpf_get_branch_snapshot,
	.gpl_only	= true,
	.ret_type	= RET_INTEGER,
	.arg1_type	= ARG_PTR_TO_UNINIT_MEM,
	.arg2_type	= ARG_MEM_SIZE_OR_ZERO,
	.arg3_type	= ARG_ANYTHING,
};
