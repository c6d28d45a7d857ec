/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holding the branch recorder: stopping it for a moment, behind the driver's back.
 *
 * Each recorder has a control MSR that can stop it, and that only the driver
 * writes.  The driver does so through x86_lbr_write(), which keeps a copy.  So a
 * hold is one WRMSR to stop and one to go on, and it reads nothing.
 *
 * The counters keep running, so a PMI can arrive during a hold, and the driver may
 * then write the MSR.  That changes only the copy, which the holder writes as it leaves.
 */
#ifndef _X86_EVENTS_LBR_CONTROL_H
#define _X86_EVENTS_LBR_CONTROL_H

#include <linux/percpu.h>

#include <asm/msr.h>

/* Setting the bits @set of @msr and clearing the bits @clear stops the recorder. */
struct x86_lbr_control {
	u32 msr, set, clear;
};

extern struct x86_lbr_control x86_lbr_control;

#define X86_LBR_HELD		BIT(0)
#define X86_LBR_CHANGED		BIT(1)	/* the driver has written during the hold */

/* While it is held, whatever interrupts the holder only adds X86_LBR_CHANGED. */
DECLARE_PER_CPU(unsigned int, x86_lbr_hold);
/* What the driver last wrote to the control MSR, and the same with the recorder stopped. */
DECLARE_PER_CPU(u64, x86_lbr_wanted);
DECLARE_PER_CPU(u64, x86_lbr_stopped);

/*
 * For the driver: write an MSR that is the control MSR of some recorder.
 * Context: Interrupts off.
 */
static __always_inline void x86_lbr_write(u32 msr, u64 value)
{
	const struct x86_lbr_control *control = &x86_lbr_control;

	if (msr == control->msr) {
		raw_cpu_write(x86_lbr_wanted, value);
		raw_cpu_write(x86_lbr_stopped, (value & ~(u64)control->clear) | control->set);
		barrier();
		if (unlikely(raw_cpu_read(x86_lbr_hold))) {
			raw_cpu_or(x86_lbr_hold, X86_LBR_CHANGED);
			return;
		}
	}
	wrmsrq(msr, value);
}

/*
 * End a hold on @msr.  The first write comes while it is still marked, so that an
 * NMI cannot take the held records for its own.
 * Context: Interrupts off.
 */
static __always_inline void x86_lbr_release(u32 msr)
{
	u64 wanted = this_cpu_read(x86_lbr_wanted);

	native_wrmsrq(msr, wanted);
	if (unlikely(this_cpu_xchg(x86_lbr_hold, 0) & X86_LBR_CHANGED)) {
		wanted = this_cpu_read(x86_lbr_wanted);
		native_wrmsrq(msr, wanted);
	}
}

#endif /* _X86_EVENTS_LBR_CONTROL_H */
