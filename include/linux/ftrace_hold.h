/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sets of functions that hold the branch recorder around their ftrace callbacks,
 * around their function graph's return callbacks, or both.  The owner of each hold
 * is the ftrace_regs; <linux/perf_hold.h> has the protocol.
 */
#ifndef _LINUX_FTRACE_HOLD_H
#define _LINUX_FTRACE_HOLD_H

#include <linux/ftrace.h>
#include <linux/jump_label.h>

#include <asm/sections.h>

struct ftrace_hold;

/* return_to_handler, with a hold.  Callers test CONFIG_FTRACE_HOLD. */
void return_to_handler_hold(void);

#ifdef CONFIG_FTRACE_HOLD

DECLARE_STATIC_KEY_FALSE(ftrace_return_holds);

struct ftrace_hold *ftrace_hold_create(unsigned long *ips, unsigned int cnt,
				       bool at_entry, bool at_return);
void ftrace_hold_destroy(struct ftrace_hold *hold);
bool __ftrace_return_is_held(void);

/* Should the frame that the function graph has just pushed hold as it returns? */
static __always_inline bool ftrace_return_is_held(void)
{
	return static_branch_unlikely(&ftrace_return_holds) && __ftrace_return_is_held();
}

#else /* !CONFIG_FTRACE_HOLD */

static inline struct ftrace_hold *ftrace_hold_create(unsigned long *ips, unsigned int cnt,
						     bool at_entry, bool at_return)
{
	return NULL;
}

static inline void ftrace_hold_destroy(struct ftrace_hold *hold) { }

static __always_inline bool ftrace_return_is_held(void)
{
	return false;
}

#endif /* CONFIG_FTRACE_HOLD */

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
/* Has the function graph put @addr in the place of a return address? */
static __always_inline bool is_return_to_handler(unsigned long addr)
{
	if (IS_ENABLED(CONFIG_FTRACE_HOLD) && addr == (unsigned long)return_to_handler_hold)
		return true;

	return addr == (unsigned long)dereference_kernel_function_descriptor(return_to_handler);
}
#endif

#endif /* _LINUX_FTRACE_HOLD_H */
