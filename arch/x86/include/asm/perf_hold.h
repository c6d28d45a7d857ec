/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Taking a hold on x86: <linux/perf_hold.h> has the protocol, and
 * arch/x86/events/snapshot_hold.c the rest.  Up to the WRMSR there is no call,
 * and no branch is taken.
 */
#ifndef _ASM_X86_PERF_HOLD_H
#define _ASM_X86_PERF_HOLD_H

#include <linux/preempt.h>
#include <asm/irqflags.h>
#include <asm/msr.h>
#include <asm/perf_hold.inc>

/* The MSR that starts the recorder, or 0 while a hold would be of no use. */
DECLARE_PER_CPU(u32, x86_lbr_armed);
/* The low half of that MSR, as the holder found it. */
DECLARE_PER_CPU(u32, x86_lbr_found);
/* Every bit of it but the one that starts the recorder. */
extern u32 x86_lbr_stop_mask;

DECLARE_PER_CPU(unsigned int, x86_lbr_hold);

/* Keep PERF_HOLD_TAKE() in step with this. */
static __always_inline void perf_hold_take(const void *owner)
{
	unsigned long flags;
	u32 msr;
	u64 ctl;

	preempt_disable_notrace();
	msr = raw_cpu_read(x86_lbr_armed);
	if (unlikely(!msr) || unlikely(raw_cpu_read(x86_lbr_hold)))
		return;

	raw_cpu_write(x86_lbr_hold, BIT(PERF_HOLD_HELD_BIT));
	barrier();
	raw_cpu_write(perf_hold_owner, owner);

	flags = native_local_irq_save();
	ctl = __rdmsr(msr);
	raw_cpu_write(x86_lbr_found, ctl);
	native_wrmsr(msr, ctl & x86_lbr_stop_mask, ctl >> 32);
	native_local_irq_restore(flags);
}

/* The most that x86_emit_perf_hold_take() emits. */
#define PERF_HOLD_TAKE_SIZE	64

extern u8 perf_hold_template[], perf_hold_template_end[];

void x86_emit_perf_hold_take(u8 **pprog, void *ip);

#endif /* _ASM_X86_PERF_HOLD_H */
