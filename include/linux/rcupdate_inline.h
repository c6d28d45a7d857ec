/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With PREEMPT_RCU, rcu_read_lock() is a call because <linux/rcupdate.h>
 * cannot see struct task_struct.  This header can.
 */
#ifndef _LINUX_RCUPDATE_INLINE_H
#define _LINUX_RCUPDATE_INLINE_H

#include <linux/rcupdate.h>
#include <linux/sched.h>

/**
 * rcu_read_lock_inline() - rcu_read_lock() that takes no branch
 *
 * For code whose branches displace those that a user is recording.  Pairs with
 * rcu_read_unlock().  Kernels that check RCU's use still make the call.
 *
 * Context: Any in which rcu_read_lock() is allowed.
 */
static __always_inline void rcu_read_lock_inline(void)
	__acquires_shared(RCU)
{
#if defined(CONFIG_PREEMPT_RCU) && !defined(CONFIG_DEBUG_LOCK_ALLOC) && \
	!defined(CONFIG_RCU_STRICT_GRACE_PERIOD)
	WRITE_ONCE(current->rcu_read_lock_nesting, rcu_preempt_depth() + 1);
	/* As in __rcu_read_lock(): the critical section follows the count. */
	barrier();
	__acquire_shared(RCU);
#else
	rcu_read_lock();
#endif
}

/* Likewise for rcu_read_lock_dont_migrate().  Pairs with rcu_read_unlock_migrate(). */
static __always_inline void rcu_read_lock_dont_migrate_inline(void)
	__acquires_shared(RCU)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RCU))
		migrate_disable();
	rcu_read_lock_inline();
}

#endif /* _LINUX_RCUPDATE_INLINE_H */
