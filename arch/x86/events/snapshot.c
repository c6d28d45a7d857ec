// SPDX-License-Identifier: GPL-2.0
/* Branch snapshots: which filter they have on each CPU.  See snapshot.h. */
#include <linux/perf_event.h>

#include "perf_event.h"
#include "branch.h"
#include "snapshot.h"

struct x86_lbr_control x86_lbr_control __ro_after_init;
DEFINE_PER_CPU(unsigned int, x86_lbr_hold);
DEFINE_PER_CPU(u64, x86_lbr_wanted);
DEFINE_PER_CPU(u64, x86_lbr_stopped);
DEFINE_PER_CPU(int, x86_snapshot_filter);

static int snapshot_filter_of(const struct perf_event *event)
{
	int br_sel = event->hw.branch_reg.reg;

	/* By the attribute: the architectural LBR's driver always asks for types. */
	if ((br_sel & (X86_BR_ANY | X86_BR_ANYTX)) == X86_BR_ANY &&
	    !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_TYPE_SAVE))
		br_sel |= X86_BR_BY_ADDRESS;
	return br_sel;
}

/*
 * Events that are scheduled together agree on the hardware's filter, but need not on
 * the software's.  The first one's applies, so that none can change what a pinned
 * event of the CPU shows.
 */
void __x86_snapshot_update(const struct cpu_hw_events *cpuc)
{
	int br_sel = 0;

	if (!(cpuc->intel_ctrl_guest_mask & BIT_ULL(INTEL_PMC_IDX_FIXED_VLBR))) {
		for (int i = 0; i < cpuc->n_events && !br_sel; i++)
			br_sel = snapshot_filter_of(cpuc->event_list[i]);
	}
	__this_cpu_write(x86_snapshot_filter, br_sel);
	x86_lbr_hold_arm(br_sel);
}

void __init x86_snapshot_init(perf_snapshot_t *back_end, struct x86_lbr_control control)
{
	x86_lbr_control = control;
	static_call_update(perf_snapshot, back_end);
}
