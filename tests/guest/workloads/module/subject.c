// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel functions for the tests of bpfpmu to measure.  Writing a number to
 * /sys/module/subject/parameters/NAME runs the scenario NAME with it.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>

/* Each stays a function of its own, with its arguments as declared. */
#define __subject	__attribute__((__noipa__))

static __always_inline void nops(int count)
{
	asm volatile(".fill %c0, 1, 0x90" : : "i" (count));
}

/* These are straight lines, so their length can be read off their disassembly. */
static __subject void subject_leaf(void)
{
	nops(100);
}

static __subject void subject_six(long a, long b, long c, long d, long e, long f)
{
	nops(40);
}

/* It has too many arguments for a trampoline, and so gets a kprobe. */
static __subject void subject_seven(long a, long b, long c, long d, long e, long f, long g)
{
	nops(40);
}

/* No pointer leads to it, so it has no landing pad. */
static noinline void subject_direct(void)
{
	nops(7);
}

static __subject void subject_outer(void)
{
	subject_leaf();
	nops(10);
	subject_six(1, 2, 3, 4, 5, 6);
	subject_leaf();
	nops(10);
}

static __subject void subject_recurse(int depth)
{
	if (depth > 1)
		subject_recurse(depth - 1);
	nops(20);
}

static __subject void subject_family(void)
{
	for (int i = 0; i < 5; i++)
		subject_leaf();
	subject_recurse(3);
	nops(30);
}

static __subject void subject_reader(void)
{
	rcu_read_lock();
	subject_outer();
	rcu_read_unlock();
}

static __subject void subject_rest(void)
{
	subject_direct();
	nops(10);
}

/* Each of these two ends in a jump, unless the kernel has frame pointers. */
static __subject void subject_tail(void)
{
	nops(25);
	subject_leaf();
}

static __subject void subject_tails(void)
{
	nops(15);
	subject_tail();
}

static void (*indirect)(void) = subject_rest;

/* A callee under several callers, tail calls, and a call through a pointer. */
static __subject void subject_tree(void)
{
	subject_outer();
	subject_tails();
	READ_ONCE(indirect)();
	subject_leaf();
	nops(5);
}

static __subject void subject_within(int depth);

/* A recursion through another that is @depth deep. */
static __subject void subject_around(int depth)
{
	if (depth)
		subject_within(depth);
	nops(50);
}

static __subject void subject_within(int depth)
{
	if (depth > 1)
		subject_within(depth - 1);
	else
		subject_around(0);
	nops(20);
}

static __subject void subject_sleep(void)
{
	msleep(20);
	nops(10);
}

/* Two instructions a round. */
static __always_inline void rounds(long count)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (count));
}

static unsigned int extra;
module_param(extra, uint, 0600);

/* For the tests of diff: a change to it is a loop of @extra more rounds. */
static __subject void subject_changed(void)
{
	rounds(1 + READ_ONCE(extra));
}

static __subject void subject_work(void)
{
	subject_family();
	subject_changed();
	kfree(kzalloc(256, GFP_KERNEL));
	subject_tree();
	nops(5);
}

/* 200,000 instructions on CPU 0 and 400,000 on CPU 1, or the reverse, and the scheduler's. */
static __subject void subject_wander(void)
{
	rounds(100000);
	set_cpus_allowed_ptr(current, cpumask_of(!raw_smp_processor_id()));
	rounds(200000);
}

/* The tests find each line that decides by its comment. */
static __subject int subject_check(int value)
{
	void *buffer;
	int err = 0;

	if (value == 1) /* exit 1 */
		return -EINVAL;
	subject_leaf();
	if (value == 2) /* exit 2 */
		return -EINVAL;

	buffer = value > 100 ? kmalloc(value, GFP_KERNEL) : NULL;
	if (value == 3) { /* exit 3 */
		err = -EINVAL;
		goto out;
	}
	subject_leaf();
	if (value == 4) { /* exit 4 */
		err = -ERANGE;
		goto out;
	}
	subject_leaf();
out:
	if (buffer)
		subject_recurse(1);
	kfree(buffer);
	return err;
}

static __subject void *subject_pointer(int value)
{
	int err = subject_check(value);

	if (err)
		return ERR_PTR(err);
	subject_leaf();
	return NULL;
}

/* A kernel that does not preempt leaves the reschedule pending for all of the calls. */
static void run_pending(int calls, bool atomic)
{
	if (atomic)
		preempt_disable();
	set_tsk_need_resched(current);
	set_preempt_need_resched();
	while (calls--)
		subject_outer();
	if (atomic)
		preempt_enable();
}

static int run(const char *text, const struct kernel_param *param)
{
	int value, err = kstrtoint(text, 0, &value);

	if (err)
		return err;

	if (!strcmp(param->name, "check")) {
		subject_pointer(value);
	} else if (!strcmp(param->name, "recurse")) {
		subject_recurse(value);
	} else if (!strcmp(param->name, "around")) {
		subject_around(value);
	} else if (!strcmp(param->name, "pending") || !strcmp(param->name, "atomic")) {
		run_pending(value, !strcmp(param->name, "atomic"));
	} else {
		while (value--)
			((void (*)(void))param->arg)();
	}
	return 0;
}

static const struct kernel_param_ops ops = { .set = run };

module_param_cb(check, &ops, NULL, 0200);
module_param_cb(recurse, &ops, NULL, 0200);
module_param_cb(around, &ops, NULL, 0200);
module_param_cb(pending, &ops, NULL, 0200);
module_param_cb(atomic, &ops, NULL, 0200);
module_param_cb(reader, &ops, subject_reader, 0200);
module_param_cb(rest, &ops, subject_rest, 0200);
module_param_cb(leaf, &ops, subject_leaf, 0200);
module_param_cb(seven, &ops, subject_seven, 0200);
module_param_cb(outer, &ops, subject_outer, 0200);
module_param_cb(tree, &ops, subject_tree, 0200);
module_param_cb(work, &ops, subject_work, 0200);
module_param_cb(family, &ops, subject_family, 0200);
module_param_cb(sleep, &ops, subject_sleep, 0200);
module_param_cb(wander, &ops, subject_wander, 0200);

MODULE_DESCRIPTION("Functions for the tests of bpfpmu");
MODULE_LICENSE("GPL");
