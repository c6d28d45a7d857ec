// SPDX-License-Identifier: GPL-2.0
/* Code that one CPU patches while another runs it, as attaching a probe does. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "events.h"

#define INT3	0xcc
#define NOP	0x90
#define RET	0xc3

static atomic_uchar *code;
static atomic_long calls, traps;

static void count_trap(int signal)
{
	traps += signal == SIGTRAP;
}

static void *call_forever(void *function)
{
	move_to_cpu(nth_cpu(1));
	for (;; calls++)
		((void (*)(void))function)();
	return NULL;
}

/* Until a call that began after this one has returned. */
static void wait_for_a_call(void)
{
	long start = calls;

	while (calls < start + 2)
		;
}

TEST(a_removed_breakpoint_is_gone)
{
	time_t end = time(NULL) + 5;
	pthread_t thread;
	long before;

	code = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(code, MAP_FAILED);
	code[0] = NOP;
	code[1] = RET;
	signal(SIGTRAP, count_trap);
	move_to_cpu(nth_cpu(0));
	ASSERT_EQ(pthread_create(&thread, NULL, call_forever, code), 0);

	/* Take it out at all times while the other CPU is translating it. */
	for (int i = 0; time(NULL) < end; i++) {
		code[0] = INT3;
		if (i % 16 == 0)
			wait_for_a_call();
		for (int delay = 0; delay < i * 7 % 3000; delay++)
			asm volatile("");
		code[0] = NOP;

		wait_for_a_call();
		before = traps;
		wait_for_a_call();
		ASSERT_EQ((long)traps, before);
	}
	EXPECT_GT((long)traps, 0);
}

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
