/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the x86 branch snapshot back ends share.  Include after "perf_event.h".
 *
 * A snapshot holds the recorder, as lbr_control.h describes, and has the driver's
 * decoder write straight into its caller's buffer.  It touches neither the counters
 * nor cpuc->lbr_entries, at which a pending sample may point.
 */
#ifndef _X86_EVENTS_SNAPSHOT_H
#define _X86_EVENTS_SNAPSHOT_H

#include <linux/perf_hold.h>
#include <linux/perf_snapshot.h>

/* The br_sel of this CPU's snapshots, or 0 while no event of the host records branches. */
DECLARE_PER_CPU(int, x86_snapshot_filter);

/* Fill @out with at most @max entries of the held recorder; say how many. */
typedef unsigned int (x86_lbr_decode_t)(int br_sel, struct perf_branch_entry *out,
					unsigned int max);

/* Fill all of @buf from the held recorder.  Returns the bytes of entries. */
static __always_inline long x86_snapshot_fill(int br_sel, void *buf, u32 size,
					      x86_lbr_decode_t *decode)
{
	const u32 entry_size = sizeof(struct perf_branch_entry);
	u32 used = decode(br_sel, buf, size / entry_size) * entry_size;

	if (used < size)
		memset(buf + used, 0, size - used);
	return used;
}

/* Begin a hold on @msr, with interrupts off. */
static __always_inline void x86_snapshot_stop(u32 msr)
{
	/* Others write DEBUGCTL too, and so does a PMI, so no copy of it is good. */
	bool shared = msr == MSR_IA32_DEBUGCTLMSR;
	u64 value;

	if (shared)
		this_cpu_write(x86_lbr_wanted, 0);
	this_cpu_write(x86_lbr_hold, X86_LBR_HELD);
	if (shared) {
		value = __rdmsr(msr);
		this_cpu_or(x86_lbr_wanted, value);
		value &= ~DEBUGCTLMSR_LBR;
	} else {
		value = this_cpu_read(x86_lbr_stopped);
	}
	native_wrmsrq(msr, value);
}

/*
 * The body of a perf_snapshot_t, for the recorder whose control MSR is @msr.
 *
 * Up to the first WRMSR there is no call, and the only branches are not taken,
 * so are not recorded.  Hence the native MSR accesses: rdmsrq() and wrmsrq()
 * are calls under PARAVIRT_XXL.  Hence too the raw accessors, as the others are
 * calls in a debugging kernel.  Stopping and starting in one frame keeps calls
 * and returns paired for call-stack mode.
 */
static __always_inline long x86_snapshot(void *buf, u32 size, u32 msr,
					 x86_lbr_decode_t *decode)
{
	unsigned long flags;
	int br_sel;
	long ret;

	raw_local_irq_save(flags);
	br_sel = raw_cpu_read(x86_snapshot_filter);

	if (unlikely(!br_sel)) {
		ret = -ENOENT;
		goto fail;
	}
	if (unlikely(size < sizeof(struct perf_branch_entry))) {
		ret = -EINVAL;
		goto fail;
	}
	if (unlikely(raw_cpu_read(x86_lbr_hold))) {
		/* The records are those that led to the holder. */
		if (perf_hold_may_read()) {
			trace_hardirqs_off();
			ret = x86_snapshot_fill(br_sel, buf, size, decode);
			local_irq_restore(flags);
			return ret;
		}
		ret = -EBUSY;
		goto fail;
	}

	x86_snapshot_stop(msr);
	trace_hardirqs_off();
	ret = x86_snapshot_fill(br_sel, buf, size, decode);
	x86_lbr_release(msr);
	local_irq_restore(flags);
	return ret;

fail:
	raw_local_irq_restore(flags);
	return perf_snapshot_fail(buf, size, ret);
}

void __x86_snapshot_update(const struct cpu_hw_events *cpuc);

/*
 * Follow a change of this CPU's events.
 * Context: Interrupts off, once the PMU has been enabled, and so the control MSR written.
 */
static inline void x86_snapshot_update(const struct cpu_hw_events *cpuc)
{
	if (cpuc->lbr_users || __this_cpu_read(x86_snapshot_filter))
		__x86_snapshot_update(cpuc);
}

void x86_snapshot_init(perf_snapshot_t *back_end, struct x86_lbr_control control);
void amd_snapshot_init(void);
void intel_snapshot_init(void);

#ifdef CONFIG_PERF_BRANCH_HOLD
void x86_lbr_hold_arm(int br_sel);
#else
static inline void x86_lbr_hold_arm(int br_sel) { }
#endif

#endif /* _X86_EVENTS_SNAPSHOT_H */
