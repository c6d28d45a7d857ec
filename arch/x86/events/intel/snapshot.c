// SPDX-License-Identifier: GPL-2.0
/* Branch snapshots from Intel's two recorders, and how each is stopped. */
#include <linux/perf_event.h>

#include "../perf_event.h"
#include "../snapshot.h"
#include "lbr_decode.h"

/* In MSR_LBR_SELECT: record no branch that ends in ring 0, and none that ends outside. */
#define LBR_SELECT_NO_RING	(BIT(0) | BIT(1))

static unsigned int snapshot_ring(int br_sel, struct perf_branch_entry *out, unsigned int max)
{
	return intel_lbr_decode_ring(raw_cpu_ptr(&cpu_hw_events), __rdmsr(x86_pmu.lbr_tos),
				     br_sel, out, max);
}

static unsigned int snapshot_arch(int br_sel, struct perf_branch_entry *out, unsigned int max)
{
	return intel_lbr_decode_arch(raw_cpu_ptr(&cpu_hw_events), br_sel, out, max);
}

static notrace long intel_arch_lbr_snapshot(void *buf, u32 size)
{
	return x86_snapshot(buf, size, MSR_ARCH_LBR_CTL, snapshot_arch);
}

static notrace long intel_lbr_snapshot(void *buf, u32 size)
{
	return x86_snapshot(buf, size, MSR_LBR_SELECT, snapshot_ring);
}

static notrace long intel_old_lbr_snapshot(void *buf, u32 size)
{
	return x86_snapshot(buf, size, MSR_IA32_DEBUGCTLMSR, snapshot_ring);
}

/* Core 2 and the first Atoms have none, and Nehalem's serves both threads of a core. */
static bool __init thread_has_own_lbr_select(void)
{
	return x86_pmu.lbr_sel_map &&
	       ((x86_pmu.flags & PMU_FL_NO_HT_SHARING) || __max_threads_per_core == 1);
}

/*
 * Called once the driver has found that the LBR's registers answer.
 *
 * The model-specific LBR's enable bit is in DEBUGCTL, which block-stepping, BTS and
 * the CPU itself change too.  So where it can, a hold filters out every branch instead.
 */
void __init intel_snapshot_init(void)
{
	if (boot_cpu_has(X86_FEATURE_ARCH_LBR))
		x86_snapshot_init(intel_arch_lbr_snapshot, (struct x86_lbr_control){
			.msr = MSR_ARCH_LBR_CTL, .clear = ARCH_LBR_CTL_LBREN });
	else if (thread_has_own_lbr_select())
		x86_snapshot_init(intel_lbr_snapshot, (struct x86_lbr_control){
			.msr = MSR_LBR_SELECT, .set = LBR_SELECT_NO_RING });
	else
		x86_snapshot_init(intel_old_lbr_snapshot, (struct x86_lbr_control){
			.msr = MSR_IA32_DEBUGCTLMSR, .clear = DEBUGCTLMSR_LBR });
}
