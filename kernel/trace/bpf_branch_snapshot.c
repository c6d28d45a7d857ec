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
#include <linux/perf_hold.h>
#include <linux/perf_snapshot.h>

#include "bpf_branch_snapshot.h"
#include "bpf_perf_kfunc.h"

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

__bpf_kfunc_start_defs();

/**
 * bpf_branch_snapshot_at_probe() - has the probe held the recorder for this program?
 *
 * The answer is the same throughout one run of the program.
 *
 * Context: Any.  A task that has the hold cannot migrate, and no other CPU's is its.
 * Return: Whether bpf_get_branch_snapshot() gives the branches as of the probe.
 */
__bpf_kfunc bool bpf_branch_snapshot_at_probe(void)
{
	return perf_hold_may_read();
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(snapshot_kfunc_ids)
BTF_ID_FLAGS(func, bpf_branch_snapshot_at_probe)
BTF_KFUNCS_END(snapshot_kfunc_ids)

static int snapshot_kfunc_filter(const struct bpf_prog *prog, u32 id)
{
	return bpf_perf_kfunc_filter(&snapshot_kfunc_ids, prog, id);
}

static const struct btf_kfunc_id_set snapshot_kfunc_set = {
	.owner	= THIS_MODULE,
	.set	= &snapshot_kfunc_ids,
	.filter	= snapshot_kfunc_filter,
};

static int __init snapshot_kfunc_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_UNSPEC, &snapshot_kfunc_set);
}
late_initcall(snapshot_kfunc_init);
