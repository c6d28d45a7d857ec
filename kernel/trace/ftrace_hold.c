// SPDX-License-Identifier: GPL-2.0
/*
 * Sets of functions that hold the branch recorder; see <linux/ftrace_hold.h>.
 *
 * A set is the filter of an ftrace_ops that has no callback.  To hold at the
 * entry, the ops is registered, and ftrace sends its functions through
 * ftrace_hold_caller.  To hold at the return, the set is on a list, which is
 * searched as the function graph replaces a return address.  So a return probe
 * pays for no MSR access at the entry.
 */
#include <linux/err.h>
#include <linux/ftrace_hold.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "ftrace_internal.h"

struct ftrace_hold {
	struct ftrace_ops	ops;
	struct list_head	list;
	bool			at_entry;
	bool			at_return;
};

DEFINE_STATIC_KEY_FALSE(ftrace_return_holds);

/* Read with preemption off, even where RCU is not watching, as ftrace's own list is. */
static LIST_HEAD(return_holds);
static DEFINE_MUTEX(return_holds_mutex);

/* Context: Any.  The function graph has just pushed a frame for the current task. */
bool __ftrace_return_is_held(void)
{
	unsigned long ip = ftrace_graph_get_ret_stack(current, 0)->func;
	struct ftrace_hold *hold;

	guard(preempt_notrace)();
	list_for_each_entry_lockless(hold, &return_holds, list) {
		if (ftrace_ops_test(&hold->ops, ip, NULL))
			return true;
	}
	return false;
}

/**
 * ftrace_hold_create() - have functions hold the branch recorder
 * @ips:	the functions, as for ftrace_set_filter_ips()
 * @cnt:	how many; not 0
 * @at_entry:	whether to hold around their ftrace callbacks
 * @at_return:	whether to hold around their function graph's return callbacks
 *
 * The callbacks of every user of those functions run inside the hold.
 *
 * Context: Process.
 * Return: The set, or an ERR_PTR().
 */
struct ftrace_hold *ftrace_hold_create(unsigned long *ips, unsigned int cnt,
				       bool at_entry, bool at_return)
{
	struct ftrace_hold *hold = kzalloc_obj(*hold);
	int err;

	if (!hold)
		return ERR_PTR(-ENOMEM);

	hold->ops.func = ftrace_stub;
	hold->ops.flags = FTRACE_OPS_FL_HOLD_BRANCHES;
	err = ftrace_set_filter_ips(&hold->ops, ips, cnt, 0, 0);
	if (!err && at_entry)
		err = register_ftrace_function(&hold->ops);
	if (err) {
		ftrace_hold_destroy(hold);
		return ERR_PTR(err);
	}

	hold->at_entry = at_entry;
	hold->at_return = at_return;
	if (at_return) {
		scoped_guard(mutex, &return_holds_mutex)
			list_add_rcu(&hold->list, &return_holds);
		static_branch_inc(&ftrace_return_holds);
	}
	return hold;
}

/**
 * ftrace_hold_destroy() - undo ftrace_hold_create()
 * @hold:	what it returned, even an error; or NULL
 *
 * A call that has begun still holds as it returns.  That needs nothing of @hold.
 *
 * Context: Process.  Waits for the readers.
 */
void ftrace_hold_destroy(struct ftrace_hold *hold)
{
	if (IS_ERR_OR_NULL(hold))
		return;

	if (hold->at_return) {
		static_branch_dec(&ftrace_return_holds);
		scoped_guard(mutex, &return_holds_mutex)
			list_del_rcu(&hold->list);
		synchronize_rcu_tasks_rude();
	}
	if (hold->at_entry)
		unregister_ftrace_function(&hold->ops);

	ftrace_free_filter(&hold->ops);
	kfree(hold);
}
