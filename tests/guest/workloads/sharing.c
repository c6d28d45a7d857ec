// SPDX-License-Identifier: GPL-2.0
/* Workloads and gauges for shared counters.  Usage: sharing NAME NUMBER */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/bpf.h>
#include <linux/perf_event.h>

#include "workload.h"

#define MSR_EVENT_SELECT	0x186
#define MSR_FIXED_CONTROL	0x38d
#define EVENT_SELECT_ENABLE	BIT(22)
#define BIT(n)			(1ULL << (n))

#define ROUND_TRIPS		201

static void loop(long instructions)
{
	long rounds = instructions / 2;

	spin(rounds);
}

/* After a byte on standard input, so that sessions can attach first. */
static void loop_when_told(long instructions)
{
	char byte;

	if (read(0, &byte, 1) == 1)
		loop(instructions);
}

static void *worker(void *instructions)
{
	prctl(PR_SET_NAME, "worker");
	loop((long)instructions);
	return NULL;
}

/* 1 here, 2 in a thread and 4 in a child's child, times @unit. */
static void family(long unit)
{
	pthread_t thread;

	if (!fork()) {
		if (!fork()) {
			prctl(PR_SET_NAME, "=a\"b,\033\n\xff");
			loop(4 * unit);
		}
		_exit(wait(NULL) < 0);
	}
	pthread_create(&thread, NULL, worker, (void *)(2 * unit));
	loop(unit);
	pthread_join(thread, NULL);
	wait(NULL);
}

/* Children that each call umask() once, and end. */
static void brief(long children)
{
	while (children--) {
		if (!fork())
			_exit(syscall(SYS_umask, 022) < 0);
		wait(NULL);
	}
}

static void *call_umask(void *unused)
{
	(void)unused;
	return (void *)syscall(SYS_umask, 022);
}

/* The same with threads, which reap themselves. */
static void brief_threads(long threads)
{
	pthread_t thread;

	while (threads--) {
		pthread_create(&thread, NULL, call_umask, NULL);
		pthread_join(thread, NULL);
	}
}

static pthread_barrier_t all_there;

static void *call_twice(void *unused)
{
	call_umask(NULL);
	pthread_barrier_wait(&all_there);
	return call_umask(unused);
}

/* Threads that are all alive at once, and each call umask() before that and after. */
static void crowd(long threads)
{
	pthread_t *all = calloc(threads, sizeof(*all));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	pthread_barrier_init(&all_there, NULL, threads);
	for (long i = 0; i < threads; i++) {
		if (pthread_create(&all[i], &small, call_twice, NULL))
			errx(1, "cannot make thread %ld", i);
	}
	while (threads--)
		pthread_join(all[threads], NULL);
}

static __u64 read_msr(int fd, int msr)
{
	__u64 value;

	if (pread(fd, &value, sizeof(value), msr) != sizeof(value))
		err(1, "cannot read MSR %#x", msr);
	return value;
}

/* Print how many counters each CPU has on, by its own registers. */
static void counters(long cpus)
{
	for (int cpu = 0; cpu < cpus; cpu++) {
		char path[32];
		int fd, on = 0;

		sprintf(path, "/dev/cpu/%d/msr", cpu);
		fd = open(path, O_RDONLY);
		for (int i = 0; i < 3; i++)
			on += !!(read_msr(fd, MSR_FIXED_CONTROL) >> 4 * i & 3);
		for (int i = 0; i < 4; i++)
			on += !!(read_msr(fd, MSR_EVENT_SELECT + i) & EVENT_SELECT_ENABLE);
		printf("%d%c", on, cpu + 1 < cpus ? ' ' : '\n');
	}
}

static int there[2], back[2];

static void *echo(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	return unused;
}

static int by_value(const void *a, const void *b)
{
	return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b);
}

/*
 * For each byte on standard input, print half of the instructions of a round trip
 * between two threads on @cpu, which has two context switches.  The median leaves
 * interrupts out.
 */
static void switches(long cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
	struct sched_param priority = { 1 };
	long trips[ROUND_TRIPS], before = 0, after;
	pthread_t thread;
	cpu_set_t set;
	char byte;

	/* With one priority neither preempts the other, so all trips are alike. */
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (fd < 0 || pipe(there) || pipe(back) || sched_setaffinity(0, sizeof(set), &set) ||
	    sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "cannot prepare");
	pthread_create(&thread, NULL, echo, NULL);

	while (read(0, &byte, 1) == 1) {
		for (int i = 0; i < ROUND_TRIPS; i++, before = after) {
			if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1 ||
			    read(fd, &after, sizeof(after)) != sizeof(after))
				err(1, "a round trip has failed");
			trips[i] = after - before;
		}
		qsort(trips, ROUND_TRIPS, sizeof(*trips), by_value);
		printf("%ld\n", trips[ROUND_TRIPS / 2] / 2);
		fflush(stdout);
	}
}

/* Run the program ledger_flush that has this @id on our own CPU, until we are killed. */
static void flush(long id)
{
	union bpf_attr attr;
	__u64 purpose = 0;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;
	fd = syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &attr, sizeof(attr));

	attr.test.prog_fd = fd;
	attr.test.ctx_in = (unsigned long)&purpose;
	attr.test.ctx_size_in = sizeof(purpose);
	while (!syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)))
		;
	err(1, "cannot run program %ld", id);
}

static const struct workload workloads[] = {
	{ "loop", loop }, { "loop_when_told", loop_when_told }, { "family", family },
	{ "brief", brief }, { "brief_threads", brief_threads }, { "counters", counters },
	{ "switches", switches }, { "crowd", crowd }, { "flush", flush }, { }
};

int main(int argc, char **argv)
{
	return run_workload(workloads, argc, argv);
}
