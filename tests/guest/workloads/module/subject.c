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

static __subject void subject_sleep(void)
{
	msleep(20);
	nops(10);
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

static int run(const char *text, const struct kernel_param *param)
{
	int value, err = kstrtoint(text, 0, &value);

	if (err)
		return err;

	if (!strcmp(param->name, "check")) {
		subject_pointer(value);
	} else if (!strcmp(param->name, "recurse")) {
		subject_recurse(value);
	} else {
		while (value--) {
			/* While a reschedule is pending, every probe takes a longer path. */
			cond_resched();
			((void (*)(void))param->arg)();
		}
	}
	return 0;
}

static const struct kernel_param_ops ops = { .set = run };

module_param_cb(check, &ops, NULL, 0200);
module_param_cb(recurse, &ops, NULL, 0200);
module_param_cb(leaf, &ops, subject_leaf, 0200);
module_param_cb(outer, &ops, subject_outer, 0200);
module_param_cb(family, &ops, subject_family, 0200);
module_param_cb(sleep, &ops, subject_sleep, 0200);

MODULE_DESCRIPTION("Functions for the tests of bpfpmu");
MODULE_LICENSE("GPL");
