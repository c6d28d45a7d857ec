// SPDX-License-Identifier: GPL-2.0
/*
 * Functions that gcc renames, splits and inlines.  Each write to
 * /sys/module/names/parameters/run calls them as run() shows.
 */
#include <linux/module.h>

#include "names.h"

#define __with(name)	__attribute__((name))
#define __separate	__with(__noipa__)
#define WORK(value)	work((value) + __COUNTER__)

struct pair {
	long first, second;
};

static __separate int work(long value)
{
	return value;
}

/* __cold is empty where gcc would then forget to align the function. */
static __with(__cold__) __separate void complain(int value)
{
	barrier();
}

static noinline int names_scalar(const struct pair *pair)
{
	return WORK(pair->second) + 1;
}

static noinline int names_constant(int value, int constant)
{
	return WORK(value) * constant;
}

int names_split(int value)
{
	if (likely(!value))
		return 0;
	return WORK(value) + WORK(value) + WORK(value) + WORK(value) + WORK(value) + WORK(value) +
	       WORK(value) + WORK(value) + WORK(value) + WORK(value) + WORK(value) + WORK(value);
}

static __separate int names_unlikely(int value)
{
	if (value) {
		complain(value);
		return WORK(value) + 1;
	}
	return 0;
}

static __separate void names_twin(void)
{
	barrier();
}

static __separate void names_shy_twin(void)
{
	barrier();
}

static notrace __separate void names_hidden(void)
{
	barrier();
}

/* A trampoline cannot pass these arguments on. */
static __separate void names_variadic(int count, ...)
{
	barrier();
}

__separate void names_first(void)
{
	barrier();
}

__alias(names_first) void names_second(void);

int names_both(int value)
{
	return WORK(value) + 1;
}

static __separate int names_caller(int value)
{
	return names_both(value) + names_split(value) + names_split(value + 1);
}

static int run(const char *text, const struct kernel_param *param)
{
	int (*split)(int value) = names_split, (*both)(int value) = names_both;
	int one = work(1);
	struct pair pair = { one, one };

	OPTIMIZER_HIDE_VAR(split);
	OPTIMIZER_HIDE_VAR(both);

	work(names_scalar(&pair));
	work(names_constant(one, 7) + names_constant(one + 1, 7));
	/* With the two from names_caller(), four calls. */
	work(split(0) + split(one));
	work(both(one) + names_caller(one));
	work(names_unlikely(0) + names_unlikely(one));
	names_twin();
	names_shy_twin();
	call_namesakes();
	names_hidden();
	names_variadic(2, one, one);
	names_first();
	names_second();
	return 0;
}

static const struct kernel_param_ops ops = { .set = run };

module_param_cb(run, &ops, NULL, 0200);

MODULE_DESCRIPTION("Functions under other names, for the tests of bpfpmu");
MODULE_LICENSE("GPL");
