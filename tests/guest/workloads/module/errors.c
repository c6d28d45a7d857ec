// SPDX-License-Identifier: GPL-2.0
/*
 * Ways of failing, for the tests of bpfpmu why.  To write "N" to
 * /sys/module/errors/parameters/NAME fails in the way NAME.
 *
 * The line that decides has the comment "cause: NAME".  Each way has a decoy: another line that
 * could return the same errno.
 */
#include <linux/module.h>
#include <linux/slab.h>

/* Each stays a function of its own, with its arguments as declared. */
#define __subject	__attribute__((__noipa__))

#define TURNS		5000

enum mood { CALM, CROSS = 7 };

/* In memory, so that neither the compiler nor the tool knows them. */
static int yes = 1, no, stored_error;

static __subject void tidy(void)
{
	kfree(kmalloc(64, GFP_KERNEL));
}

static __subject int succeed(void)
{
	return READ_ONCE(no) ? -EINVAL : 0;
}

static __subject int fail_cleanup(void)
{
	int err = 0;

	for (int i = 0; i < TURNS; i++) {
		if (succeed())
			return -EINVAL;
	}
	if (READ_ONCE(no))
		err = -EINVAL;
	else if (READ_ONCE(yes)) /* cause: cleanup */
		err = -EINVAL;
	else
		succeed();

	for (int i = 0; i < TURNS; i++) {
		if (READ_ONCE(yes))
			tidy();
	}
	return err;
}

static __subject int look_up(void)
{
	if (READ_ONCE(no))
		return -ENOENT;
	if (READ_ONCE(yes)) /* cause: changed */
		return -ENOENT;
	return succeed();
}

static __subject int fail_changed(void)
{
	int err = look_up();

	tidy();
	return err == -ENOENT ? -ENODEV : err;
}

static __subject int fail_handled(void)
{
	int err = look_up();

	if (err && err != -ENOENT)
		return err;
	if (READ_ONCE(yes)) /* cause: handled */
		return -ENOENT;
	return succeed();
}

static __subject bool is_allowed(int count, enum mood mood, const char *name, bool strict)
{
	if (READ_ONCE(no))
		return false;
	if (count < 0 && mood == CROSS) /* cause: refused */
		return false;
	tidy();
	return true;
}

static __subject int fail_refused(void)
{
	if (!is_allowed(-5000, CROSS, NULL, true))
		return -EPERM;
	return succeed();
}

static __subject void *find(void)
{
	if (READ_ONCE(no))
		return NULL;
	if (READ_ONCE(yes)) /* cause: null */
		return NULL;
	tidy();
	return &yes;
}

static __subject int fail_null(void)
{
	if (!find())
		return -ESRCH;
	return succeed();
}

static __subject void report(int *err)
{
	if (READ_ONCE(no)) {
		*err = -EBUSY;
		return;
	}
	if (READ_ONCE(yes)) { /* cause: out */
		*err = -EBUSY;
		return;
	}
	tidy();
}

static __subject int fail_out(void)
{
	int err = 0;

	report(&err);
	tidy();
	return err;
}

static __subject int finish(int err)
{
	tidy();
	return err;
}

static __subject int fail_argument(void)
{
	int err = -EDOM;

	if (READ_ONCE(no))
		goto out;
	if (READ_ONCE(yes)) /* cause: argument */
		goto out;
	err = succeed();
out:
	err = finish(err);
	tidy();
	return err;
}

static __subject int fail_move(void)
{
	int err = READ_ONCE(no) ? -ERANGE : 0, value = READ_ONCE(yes), other = -ERANGE;

	asm("test %1, %1; cmovne %2, %0" : "+r" (err) : "r" (value), "r" (other)); /* cause: move */
	return err;
}

/* The errno waits on the stack, as when registers are short, while a condition guards cleanup. */
static __subject int fail_spilled(void)
{
	int err;

	if (READ_ONCE(no))
		err = -ELOOP;
	else if (READ_ONCE(yes)) /* cause: spilled */
		err = -ELOOP;
	else
		err = succeed();

	asm volatile("" : "+m" (err));
	if (READ_ONCE(yes) & 1)
		tidy();
	asm volatile("" : "+m" (err));
	return err;
}

/* The compiler makes a copy of it without @unused. */
static noinline int cloned(int unused, const int *flag)
{
	if (READ_ONCE(no))
		return -EXDEV;
	if (READ_ONCE(*flag)) /* cause: clone */
		return -EXDEV;
	return succeed();
}

static __subject int fail_clone(void)
{
	return cloned(1, &yes) ?: succeed();
}

/* It has no probe, as nothing in lib/ has. */
static __subject notrace int unprobed(void)
{
	if (READ_ONCE(no))
		return -ENXIO;
	if (READ_ONCE(yes)) /* cause: unprobed */
		return -ENXIO;
	return succeed();
}

static __subject int fail_unprobed(void)
{
	return unprobed() ?: succeed();
}

/* No line of this call has decided. */
static __subject int fail_stored(void)
{
	if (READ_ONCE(no))
		return -EPIPE;
	tidy();
	return READ_ONCE(stored_error);
}

static int run(const char *text, const struct kernel_param *param)
{
	WRITE_ONCE(stored_error, -EPIPE);
	return ((int (*)(void))param->arg)();
}

static const struct kernel_param_ops ops = { .set = run };

module_param_cb(cleanup, &ops, fail_cleanup, 0200);
module_param_cb(changed, &ops, fail_changed, 0200);
module_param_cb(handled, &ops, fail_handled, 0200);
module_param_cb(refused, &ops, fail_refused, 0200);
module_param_cb(null, &ops, fail_null, 0200);
module_param_cb(out, &ops, fail_out, 0200);
module_param_cb(argument, &ops, fail_argument, 0200);
module_param_cb(move, &ops, fail_move, 0200);
module_param_cb(spilled, &ops, fail_spilled, 0200);
module_param_cb(clone, &ops, fail_clone, 0200);
module_param_cb(unprobed, &ops, fail_unprobed, 0200);
module_param_cb(stored, &ops, fail_stored, 0200);

MODULE_DESCRIPTION("Ways of failing, for the tests of bpfpmu why");
MODULE_LICENSE("GPL");
