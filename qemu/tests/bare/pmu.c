// SPDX-License-Identifier: GPL-2.0
/* The registers that each kind of PMU has under its own numbers. */
#include "bare.h"

u32 select_msr(unsigned int counter)
{
	return kind->amd ? AMD_SELECT0 + 2 * counter : SELECT0 + counter;
}

u32 counter_msr(unsigned int counter)
{
	return kind->amd ? AMD_PMC0 + 2 * counter : WIDE_PMC0 + counter;
}

u32 global_ctrl_msr(void)
{
	return kind->amd ? AMD_GLOBAL_CTRL : GLOBAL_CTRL;
}

u32 status_msr(void)
{
	return kind->amd ? AMD_STATUS : STATUS;
}

struct lbr_switch lbr_switch(void)
{
	if (kind->amd)
		return (struct lbr_switch){ AMD_DEBUG_CONFIG, B(6) };
	if (kind->arch_lbr)
		return (struct lbr_switch){ ARCH_LBR_CTL, 0x7f0007 };
	return (struct lbr_switch){ DEBUGCTL, B(0) };
}

u64 lbr_from(unsigned int age)
{
	if (kind->amd)
		return rdmsr(AMD_LBR_FROM0 + 2 * age);
	return rdmsr(kind->arch_lbr ? ARCH_LBR_FROM0 + age :
				      LBR_FROM0 + (rdmsr(LBR_TOS) - age) % 32);
}

u64 lbr_to(unsigned int age)
{
	if (kind->amd)
		return rdmsr(AMD_LBR_TO0 + 2 * age);
	return rdmsr(kind->arch_lbr ? ARCH_LBR_TO0 + age : LBR_TO0 + (rdmsr(LBR_TOS) - age) % 32);
}

static void reset_lbr(void)
{
	wrmsr(lbr_switch().msr, 0);
	wrmsr(DEBUGCTL, 0);

	if (kind->arch_lbr) {
		wrmsr(ARCH_LBR_DEPTH, 32);
		return;
	}
	wrmsr(kind->amd ? AMD_LBR_SELECT : LBR_SELECT, 0);
	for (int i = 0; i < 32; i++)
		wrmsr((kind->amd ? AMD_LBR_FROM0 : LBR_FROM0) + i, 0);
}

void reset_pmu(void)
{
	wrmsr(global_ctrl_msr(), 0);
	for (unsigned int i = 0; i < kind->general; i++) {
		wrmsr(select_msr(i), 0);
		wrmsr(counter_msr(i), 0);
	}
	for (unsigned int i = 0; i < kind->fixed; i++)
		wrmsr(FIXED0 + i, 0);
	if (kind->fixed)
		wrmsr(FIXED_CTRL, 0);
	if (kind->xsaves)
		wrmsr(PEBS_ENABLE, 0);
	if (kind->metrics)
		wrmsr(PERF_METRICS, 0);
	wrmsr(kind->amd ? AMD_STATUS_CLEAR : STATUS_RESET, rdmsr(status_msr()));
	reset_lbr();

	seen.debugs = 0;
	seen.nmis = 0;
	unmask_pmi();
}
