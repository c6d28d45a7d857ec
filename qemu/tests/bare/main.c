// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: qemu-system-x86_64 -no-reboot -serial stdio -kernel bare_metal -append 'KIND SKID'
 *
 * Runs the tests that apply to KIND, and prints TAP.  The plan comes last, so a run
 * that dies has none.
 */
#include "bare.h"

static const struct kind kinds[] = {
	{ "on", 4, 4, 3, .amd = false },
	{ "v3", 3, 4, 3, .amd = false },
	{ "arch", 5, 4, 3, .arch_lbr = true },
	{ "spr", 5, 8, 4, .arch_lbr = true, .xsaves = true, .metrics = true },
	{ "core", 5, 8, 4, .arch_lbr = true, .xsaves = true, .metrics = true, .hybrid = true },
	{ "atom", 5, 6, 3, .arch_lbr = true, .xsaves = true, .hybrid = true, .small = true },
	{ "amd", 0, 4, 0, .amd = true },
	{ }
};

extern const struct test __start_tests[], __stop_tests[];

const char *command_line;
const struct kind *kind;
unsigned int skid;
u64 global_ctrl_at_reset;

static bool failed;

static void print_decimal(unsigned int value)
{
	char digit[] = { '0' + value % 10, 0 };

	if (value >= 10)
		print_decimal(value / 10);
	print(digit);
}

void print_hex(u64 value)
{
	char digit[] = { "0123456789abcdef"[value % 16], 0 };

	if (value >= 16)
		print_hex(value / 16);
	else
		print("0x");
	print(digit);
}

void expect(const char *file, int line, const char *what, u64 value, u64 wanted)
{
	if (value == wanted)
		return;

	failed = true;
	print("# ");
	print(file);
	print(":");
	print_decimal(line);
	print(": ");
	print(what);
	print(" is ");
	print_hex(value);
	print(", not ");
	print_hex(wanted);
	print("\n");
}

static void run_tests(void)
{
	unsigned int count = 0;

	set_up_cpu();
	global_ctrl_at_reset = rdmsr(global_ctrl_msr());

	for (const struct test *test = __start_tests; test < __stop_tests; test++) {
		if (!test->applies())
			continue;

		failed = false;
		reset_pmu();
		test->run();
		print(failed ? "not ok " : "ok ");
		print_decimal(++count);
		print(" ");
		print(kind->name);
		print(skid ? ".skid." : ".");
		print(test->name);
		print("\n");
	}

	print("1..");
	print_decimal(count);
	print("\n");
	power_off();
}

/* What follows " @word " in @text, or NULL. */
static const char *after_word(const char *text, const char *word)
{
	for (; *text; text++) {
		int n = 0;

		while (word[n] && text[n + 1] == word[n])
			n++;
		if (*text == ' ' && !word[n] && text[n + 1] == ' ')
			return text + n + 2;
	}
	return 0;
}

void first_cpu(void)
{
	const char *number = 0;

	for (kind = kinds; kind->name; kind++) {
		number = after_word(command_line, kind->name);
		if (number)
			break;
	}
	if (!number) {
		print("Bail out! Give -append 'KIND SKID', such as 'spr 0'.\n");
		power_off();
	}
	for (; *number >= '0' && *number <= '9'; number++)
		skid = 10 * skid + *number - '0';

	if (kind->small)
		start_second_cpu(run_tests);
	else
		run_tests();
}
