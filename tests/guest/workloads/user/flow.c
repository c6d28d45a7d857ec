// SPDX-License-Identifier: GPL-2.0
/* Functions that do not simply begin at their entry and end at their ret.  Usage: flow CASE */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define APART	__attribute__((noipa))

#ifdef __x86_64__
#define FUNCTION(name, body)	asm("function " name ", \"" body "\"")
#define TWENTY	"mov %eax, %eax; .rept 19; nop; .endr; "

asm(".macro function name, body\n"
	".pushsection .text; .globl \\name; .type \\name, @function\n"
	"\\name: \\body\n"
	".size \\name, . - \\name; .popsection\n"
	".endm");

/* Each runs 21 instructions of its own. */
FUNCTION("tail_1", TWENTY "jmp tail_2");
FUNCTION("tail_2", TWENTY "jmp tail_3");
FUNCTION("tail_3", TWENTY "jmp tail_4");
FUNCTION("tail_4", TWENTY "ret");

/* 4 instructions a round, and a return: its loop starts at its entry. */
FUNCTION("loop", "mov %rdi, %rax; dec %rdi; test %rdi, %rdi; jne loop; ret");

/* 4 instructions, of which uprobes refuse the first. */
FUNCTION("locked", "lock incl (%rdi); nop; nop; ret");

/* They refuse each of these. */
FUNCTION("locked_out", "ds; ret");

/* It has no return of its own, and a constant follows that would decode as one. */
FUNCTION("runs_on", "nop; nop");
FUNCTION("has_data", "movzbl 1f(%rip), %eax; ret; 1: .byte 0xc3");

/* Tail calls without end. */
FUNCTION("ping", "dec %edi; jmp pong");
FUNCTION("pong", "test %edi, %edi; jne ping; ret");

typedef int in_assembly(long argument);

in_assembly tail_1, loop, locked, locked_out, runs_on, ping;

static void shapes(void)
{
	int word = 0;

	for (int i = 0; i < 20; i++)
		tail_1(0);
	for (int i = 0; i < 10; i++) {
		loop(50);
		locked((long)&word);
		locked_out(0);
		printf("%x\n", runs_on(0));
	}
	ping(100);
}
#else
static void shapes(void)
{
	exit(2);
}
#endif

static jmp_buf back;

APART void req_fail(void)
{
	longjmp(back, 1);
}

APART int req_field(int n)
{
	if (n % 2)
		req_fail();
	return n;
}

APART int req_parse(int n)
{
	static int sum;

	sum += req_field(n);
	return sum;
}

APART void unwanted(void)
{
	for (int i = 0; i < 20000; i++)
		asm volatile("");
}

static void jumps(void)
{
	static int i;

	for (i = 0; i < 200; i++) {
		if (!setjmp(back))
			req_parse(i);
		unwanted();
	}
}

static ucontext_t home, fiber[2];
static int steps;

APART void wanted(void)
{
	for (int i = 0; i < 200000; i++)
		asm volatile("");
}

APART void step(int me)
{
	swapcontext(&fiber[me], &home);
	wanted();
	steps++;
}

static void run_fiber(int me)
{
	for (int i = 0; i < 5; i++)
		step(me);
}

static void fibers(void)
{
	static char stacks[2][1 << 16];

	for (int i = 0; i < 2; i++) {
		getcontext(&fiber[i]);
		fiber[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
		fiber[i].uc_link = &home;
		makecontext(&fiber[i], (void (*)(void))run_fiber, 1, i);
	}
	for (int i = 0; i < 12; i++) {
		swapcontext(&home, &fiber[i % 2]);
		unwanted();
	}
	printf("%d steps\n", steps);
}

APART long caller_of(void)
{
	return (long)__builtin_return_address(0);
}

/* A jump into libc, whose return has no probe. */
APART long forwards(const char *text)
{
	return strtol(text, NULL, 10);
}

APART int chooses(unsigned int n)
{
	switch (n) {
	case 0: return steps;
	case 1: return steps + 7;
	case 2: return steps * 9;
	case 3: return steps - 11;
	case 4: return steps ^ 13;
	case 5: return steps << 3;
	}
	return 0;
}

static void others(void)
{
	long (*pointer)(const char *text) = forwards;

	asm("" : "+r" (pointer));
	printf("%lx\n", caller_of() - (long)others);
	for (int i = 0; i < 7; i++)
		printf("%ld %d\n", forwards("12"), chooses(i));
	printf("%ld\n", pointer("3"));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "shapes"))
			shapes();
		else if (!strcmp(argv[i], "jumps"))
			jumps();
		else if (!strcmp(argv[i], "fibers"))
			fibers();
		else if (!strcmp(argv[i], "others"))
			others();
		else
			return 2;
	}
	return 0;
}
