/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Taking a hold on x86: <linux/perf_hold.h> has the protocol, and
 * arch/x86/events/snapshot_hold.c the rest.  Up to the WRMSR there is no call,
 * and no branch is taken.
 */
#ifndef _ASM_X86_PERF_HOLD_H
#define _ASM_X86_PERF_HOLD_H

#include <linux/preempt.h>
#include <asm/msr.h>
#include <asm/perf_hold.inc>

/* The recorder's control MSR, or 0 while a hold would be of no use. */
DECLARE_PER_CPU(u32, x86_lbr_armed);

/* See arch/x86/events/lbr_control.h. */
DECLARE_PER_CPU(unsigned int, x86_lbr_hold);
DECLARE_PER_CPU(u64, x86_lbr_stopped);

/* Keep PERF_HOLD_TAKE() in step with this. */
static __always_inline void perf_hold_take(const void *owner)
{
	u64 stopped;
	u32 msr;

	preempt_disable_notrace();
	msr = raw_cpu_read(x86_lbr_armed);
	if (unlikely(!msr) || unlikely(raw_cpu_read(x86_lbr_hold)))
		return;

	raw_cpu_write(x86_lbr_hold, BIT(PERF_HOLD_HELD_BIT));
	barrier();
	raw_cpu_write(perf_hold_owner, owner);

	stopped = raw_cpu_read(x86_lbr_stopped);
	native_wrmsr(msr, (u32)stopped, stopped >> 32);
}

/* The most that x86_emit_perf_hold_take() emits. */
#define PERF_HOLD_TAKE_SIZE	64

extern u8 perf_hold_template[], perf_hold_template_end[];

void x86_emit_perf_hold_take(u8 **pprog, void *ip);

#endif /* _ASM_X86_PERF_HOLD_H */
