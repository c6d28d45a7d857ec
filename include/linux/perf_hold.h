/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds: a probe stops the branch recorder as it is entered, so that its own
 * branches push out none of the probed code's.
 *
 *	perf_hold_take(owner);		inline, or its twin in a trampoline
 *	...				dispatch
 *	perf_hold_claim(owner, reader);	snapshots now read the held records
 *	...				the program
 *	perf_hold_release(owner);
 *
 * The owner is any address in the probe's stack frame.  Preemption is off from
 * the take to the release, whether or not the recorder was taken.  It is not if
 * nothing is recording the kernel's branches, or if it is held already: only the
 * outermost probe holds, and a nested one's claim and release do nothing.
 *
 * The held records led to the owner, and to no probe that fires inside it.  So
 * only the reader may see them: the BPF run context that the owner has named, in
 * the interrupt context where it did so.  Any other snapshot gets -EBUSY.
 */
#ifndef _LINUX_PERF_HOLD_H
#define _LINUX_PERF_HOLD_H

#include <linux/percpu-defs.h>
#include <linux/types.h>

struct bpf_run_ctx;

#ifdef CONFIG_PERF_BRANCH_HOLD

/* NULL unless a probe holds this CPU's recorder.  The take sets it. */
DECLARE_PER_CPU(const void *, perf_hold_owner);

/* Provides perf_hold_take(). */
#include <asm/perf_hold.h>

void arch_perf_hold_release(void);
bool perf_hold_may_read(void);

/* Preemption must be off. */
static __always_inline bool perf_hold_is_for(const void *owner)
{
	return __this_cpu_read(perf_hold_owner) == owner;
}

#else /* !CONFIG_PERF_BRANCH_HOLD */

static inline void perf_hold_take(const void *owner) { }

static inline bool perf_hold_may_read(void)
{
	return false;
}

static inline bool perf_hold_is_for(const void *owner)
{
	return false;
}

#endif /* CONFIG_PERF_BRANCH_HOLD */

/* Callers test CONFIG_PERF_BRANCH_HOLD. */
void perf_hold_claim(const void *owner, const struct bpf_run_ctx *reader);
void perf_hold_release(const void *owner);

#endif /* _LINUX_PERF_HOLD_H */
