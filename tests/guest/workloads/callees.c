// SPDX-License-Identifier: GPL-2.0
/* Workloads for the tests of "bpfpmu tree".  Usage: callees NAME NUMBER */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "workload.h"

#define SEPARATE	__attribute__((__noipa__))
#define BARE		__attribute__((__naked__))

/* The module's subject_outer() makes this many calls, with its own. */
#define CALLS_IN_OUTER	4

/* Five system calls, each of which does the same every time. */
static void syscalls(long count)
{
	char path[64] = "/run", bytes[64] = "";
	struct stat status;
	int ends[2];

	for (int i = 0; i < 19; i++)
		mkdir(strcat(path, "/d"), 0700);
	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends))
		err(1, "socketpair");

	while (count--) {
		close(open(path, O_RDONLY));
		close(socket(AF_UNIX, SOCK_STREAM, 0));
		munmap(mmap(NULL, 1 << 16, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 16);
		if (fstatat(AT_FDCWD, path, &status, 0) ||
		    send(ends[1], bytes, sizeof(bytes), 0) != read(ends[0], bytes, sizeof(bytes)))
			errx(1, "a system call has failed");
	}
}

/* The fewest instructions in @tries of a write of @text, tracers included. */
static long least_for(const char *text, long tries)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .config = PERF_COUNT_HW_INSTRUCTIONS,
	};
	int counter = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	int file = open("/sys/module/subject/parameters/outer", O_WRONLY);
	long least = LONG_MAX, before, after;

	while (tries--) {
		if (read(counter, &before, sizeof(before)) < 0 || pwrite(file, text, 2, 0) < 0 ||
		    read(counter, &after, sizeof(after)) < 0)
			err(1, "cannot count");
		least = after - before < least ? after - before : least;
	}
	close(counter);
	close(file);
	return least;
}

/* Prints what each of those calls takes. */
static void cost(long tries)
{
	printf("%ld\n", (least_for("20", tries) - least_for("10", tries)) / 10 / CALLS_IN_OUTER);
}

/* A call of it takes four instructions, and two more for each round. */
static SEPARATE BARE void rounds(long count)
{
	asm("nop; mov %0, %%rax; nop; 1: dec %%rax; jnz 1b; ret" : : "D" (count));
}

/* The tests give this one a name that would do harm as markup. */
SEPARATE void awkward(void)
{
	rounds(50);
	asm volatile("");
}

static SEPARATE void left(long count)
{
	rounds(count);
	awkward();
	asm volatile("");
}

static SEPARATE void right(long count)
{
	rounds(count);
	asm volatile("");
}

static void (*indirect)(long count) = right;

static SEPARATE void top(long count)
{
	left(1000);
	__atomic_load_n(&indirect, __ATOMIC_RELAXED)(count);
	asm volatile("");
}

static void branches(long count)
{
	while (count--) {
		top(10);
		right(7);
	}
}

/* Calls of 1 to @count rounds, in no order.  7,919 is a prime. */
static void ramp(long count)
{
	for (long i = 0; i < count; i++)
		rounds(1 + i * 7919 % count);
}

static const struct workload workloads[] = {
	{ "syscalls", syscalls }, { "cost", cost }, { "branches", branches }, { "ramp", ramp }, { }
};

int main(int argc, char **argv)
{
	return run_workload(workloads, argc, argv);
}
