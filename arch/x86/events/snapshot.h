/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the x86 branch snapshot back ends share.  Include after "perf_event.h".
 *
 * Every x86 recorder has one enable bit in one MSR.  A snapshot clears that
 * bit, decodes the records straight into its caller's buffer, and puts the bit
 * back.  It touches neither the counters nor cpuc->lbr_entries, at which a
 * pending sample may point.
 *
 * As the counters keep running, a PMI can arrive meanwhile, and the driver may
 * then want to restart the recorder.  So the snapshot holds the recorder: the
 * driver leaves the bit alone, and the snapshot sets it on the way out.  A probe
 * can take the same hold on behalf of its programs; see snapshot_hold.c.
 */
#ifndef _X86_EVENTS_SNAPSHOT_H
#define _X86_EVENTS_SNAPSHOT_H

#include <linux/perf_hold.h>
#include <linux/perf_snapshot.h>

#define X86_LBR_HELD		BIT(0)
#define X86_LBR_RESTART		BIT(1)	/* the driver asked while it was held */

/* While it is held, whatever interrupts the holder only adds X86_LBR_RESTART. */
DECLARE_PER_CPU(unsigned int, x86_lbr_hold);

/* Fill @out with at most @max records of the stopped recorder; say how many. */
typedef unsigned int (x86_lbr_decode_t)(const struct cpu_hw_events *cpuc,
					struct perf_branch_entry *out,
					unsigned int max);

bool x86_snapshot_keep(int br_sel, struct perf_branch_entry *entry, int type);

/* Does the filter @br_sel need to know each branch's type? */
static inline bool x86_snapshot_filters(int br_sel)
{
	return (br_sel & (X86_BR_ALL | X86_BR_TYPE_SAVE)) != X86_BR_ALL;
}

/*
 * For the driver, with interrupts off: may it set the recorder's enable bit
 * now?  If not, the holder that it has interrupted will.
 */
static inline bool x86_lbr_may_start(void)
{
	if (likely(!__this_cpu_read(x86_lbr_hold)))
		return true;

	this_cpu_or(x86_lbr_hold, X86_LBR_RESTART);
	return false;
}

/* Reads the MSR afresh: a PMI may have changed its other bits. */
static __always_inline void x86_lbr_start(u32 msr, u64 enable)
{
	u64 ctl = __rdmsr(msr) | enable;

	native_wrmsrq(msr, ctl);
}

/* End a hold, with interrupts off.  The holder had found @ctl in the MSR. */
static __always_inline void x86_lbr_release(u32 msr, u64 enable, u64 ctl)
{
	/* It may not have been running: in a PMI, or perf_pmu_disable(). */
	if (ctl & enable)
		x86_lbr_start(msr, enable);
	if (unlikely(this_cpu_xchg(x86_lbr_hold, 0) & X86_LBR_RESTART))
		x86_lbr_start(msr, enable);
}

static __always_inline bool x86_lbr_host_owned(const struct cpu_hw_events *cpuc)
{
	return likely(cpuc->lbr_users) &&
	       likely(!(cpuc->intel_ctrl_guest_mask &
			BIT_ULL(INTEL_PMC_IDX_FIXED_VLBR)));
}

/* Fill all of @buf from the stopped recorder.  Returns the bytes of records. */
static __always_inline long x86_snapshot_fill(const struct cpu_hw_events *cpuc,
					      void *buf, u32 size,
					      x86_lbr_decode_t *decode)
{
	const u32 entry_size = sizeof(struct perf_branch_entry);
	u32 used = decode(cpuc, buf, size / entry_size) * entry_size;

	if (used < size)
		memset(buf + used, 0, size - used);
	return used;
}

/*
 * The body of a perf_snapshot_t, for the recorder that bit @enable of @msr
 * starts.
 *
 * Up to the first WRMSR there is no call, and the only branches are not taken,
 * so are not recorded.  Hence the native MSR accesses: rdmsrq() and wrmsrq()
 * are calls under PARAVIRT_XXL.  Hence too the raw accessors, as the others are
 * calls in a debugging kernel.  Stopping and starting in one frame keeps calls
 * and returns paired for call-stack mode.
 */
static __always_inline long x86_snapshot(void *buf, u32 size, u32 msr,
					 u64 enable, x86_lbr_decode_t *decode)
{
	const struct cpu_hw_events *cpuc;
	unsigned long flags;
	u64 ctl, stopped;
	long ret;

	raw_local_irq_save(flags);
	cpuc = raw_cpu_ptr(&cpu_hw_events);

	if (unlikely(!x86_lbr_host_owned(cpuc))) {
		ret = -ENOENT;
		goto fail;
	}
	if (unlikely(size < sizeof(struct perf_branch_entry))) {
		ret = -EINVAL;
		goto fail;
	}
	if (unlikely(raw_cpu_read(x86_lbr_hold))) {
		/* The records are those that led to the holder. */
		if (!perf_hold_may_read()) {
			ret = -EBUSY;
			goto fail;
		}
		trace_hardirqs_off();
		ret = x86_snapshot_fill(cpuc, buf, size, decode);
		goto out;
	}

	raw_cpu_write(x86_lbr_hold, X86_LBR_HELD);
	barrier();
	ctl = __rdmsr(msr);
	stopped = ctl & ~enable;
	native_wrmsrq(msr, stopped);
	trace_hardirqs_off();

	ret = x86_snapshot_fill(cpuc, buf, size, decode);
	x86_lbr_release(msr, enable, ctl);
out:
	local_irq_restore(flags);
	return ret;

fail:
	raw_local_irq_restore(flags);
	return perf_snapshot_fail(buf, size, ret);
}

#ifdef CONFIG_PERF_BRANCH_HOLD
void x86_lbr_hold_init(u32 msr, u32 enable);
void x86_lbr_hold_arm(const struct cpu_hw_events *cpuc);
#else
static inline void x86_lbr_hold_init(u32 msr, u32 enable) { }
static inline void x86_lbr_hold_arm(const struct cpu_hw_events *cpuc) { }
#endif

void amd_snapshot_init(void);
void intel_snapshot_init(void);

#endif /* _X86_EVENTS_SNAPSHOT_H */
