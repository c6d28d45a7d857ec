/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_SCHED_MIGRATE_INLINE_H
#define _LINUX_SCHED_MIGRATE_INLINE_H

#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#ifdef CONFIG_SMP

/* Tasks that have disabled migration here.  Only the scheduler may use it. */
DECLARE_PER_CPU(unsigned int, sched_nr_pinned);

/**
 * migrate_disable_inline() - migrate_disable() that takes no branch
 *
 * For code whose branches displace those that a user is recording.  Pairs with
 * migrate_enable().
 *
 * Context: Any.
 */
static __always_inline void migrate_disable_inline(void)
{
	struct task_struct *p = current;
	unsigned short depth = p->migration_disabled;
	unsigned int outermost = !depth;

	/* Halfway to overflowing. */
	WARN_ON_ONCE(IS_ENABLED(CONFIG_DEBUG_PREEMPT) && (s16)depth < 0);

	preempt_disable();
	__this_cpu_add(sched_nr_pinned, outermost);
	p->migration_disabled = depth + 1;
	preempt_enable();
}

#else

static inline void migrate_disable_inline(void) { }

#endif /* CONFIG_SMP */

#endif /* _LINUX_SCHED_MIGRATE_INLINE_H */
