// SPDX-License-Identifier: GPL-2.0
/*
 * Workloads for "perf record --gate".  In each, wanted() runs only where the gate
 * should be open, and unwanted() only where it should be closed.  bystander() runs
 * in a task that is in no region, while another task is in one.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/bpf.h>
#include <linux/perf_event.h>

#include "workload.h"

/* Of two instructions each: 100 of the tests' periods. */
#define ROUNDS		1000000
#define SLEEPERS	40
#define WORKERS		16
#define JOSTLES		5000
#define PILE_UPS	1500
#define SHORT_CALLS	200000

/* Built with -O0, so each function stays one of its own. */
static void wanted(long rounds)
{
	spin(rounds);
}

static void unwanted(long rounds)
{
	spin(rounds);
}

static void bystander(long rounds)
{
	spin(rounds);
}

void begin_region(void) { }
void end_region(void) { }

/* The function for --gate. */
void draw(void (*inside)(void))
{
	inside();
}

static void work(void)
{
	wanted(ROUNDS);
}

static void move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_ONLN), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

static void *call(void *function)
{
	((void (*)(void))function)();
	return NULL;
}

static pthread_t start(void (*function)(void))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, call, function))
		errx(1, "pthread_create");
	return thread;
}

static void run_threads(int n, void (*function)(void), void (*meanwhile)(void))
{
	pthread_t threads[n];

	for (int i = 0; i < n; i++)
		threads[i] = start(function);
	if (meanwhile)
		meanwhile();
	for (int i = 0; i < n; i++)
		pthread_join(threads[i], NULL);
}

static pthread_barrier_t barrier;

static void meet(void)
{
	pthread_barrier_wait(&barrier);
}

static void nest(void)
{
	unwanted(ROUNDS);
	begin_region();
	begin_region();
	end_region();
	work();
	end_region();
	unwanted(ROUNDS);
}

static void overlap_second(void)
{
	move_to_cpu(-1 + sysconf(_SC_NPROCESSORS_ONLN));
	begin_region();
	meet();
	meet();
	work();
	end_region();
}

static void overlap_first(void)
{
	meet();
	end_region();
	bystander(ROUNDS);
	meet();
}

static void overlap(void)
{
	move_to_cpu(0);
	begin_region();
	run_threads(1, overlap_second, overlap_first);
	unwanted(ROUNDS);
}

static void killed(void)
{
	pid_t child = fork();

	if (!child) {
		begin_region();
		work();
		raise(SIGSTOP);
	}
	waitpid(child, NULL, WUNTRACED);
	bystander(ROUNDS);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	unwanted(ROUNDS);
}

/* One thread begins each region and another ends it; the third end is one too many. */
static void handed_over(void)
{
	for (int i = 0; i < 2; i++) {
		begin_region();
		wanted(ROUNDS / 2);
		run_threads(1, end_region, NULL);
		unwanted(ROUNDS);
	}
	end_region();
}

static void wander(void)
{
	for (int i = 0; i < 20; i++) {
		move_to_cpu(i);
		usleep(10000);
		wanted(ROUNDS / 20);
	}
}

static void crowd(void)
{
	for (int i = 0; i < 40; i++) {
		move_to_cpu(i / 3);
		unwanted(ROUNDS);
	}
}

static void draw_wandering(void)
{
	draw(wander);
}

static void migrate(void)
{
	run_threads(2, crowd, draw_wandering);
}

static void draw_once(void)
{
	unwanted(ROUNDS);
	draw(work);
	unwanted(ROUNDS);
}

static pid_t forked;

static void fork_and_work(void)
{
	forked = fork();
	work();
}

/* Four times work(): in a thread, a child, and both sides of a fork inside draw(). */
static void family(void)
{
	run_threads(1, draw_once, NULL);
	if (!fork()) {
		draw_once();
		_exit(0);
	}
	wait(NULL);

	draw(fork_and_work);
	unwanted(ROUNDS);
	if (!forked)
		_exit(0);
	wait(NULL);
}

/* Deeper than uretprobes nest. */
static void recurse(void)
{
	static int depth;

	if (++depth < 100)
		draw(recurse);
	wanted(ROUNDS / 100);
}

static jmp_buf escape;

static void jump_out(void)
{
	longjmp(escape, 1);
}

static void outside(void)
{
	unwanted(ROUNDS);
}

static void exec_self(void)
{
	execl("/proc/self/exe", "regions", "outside", NULL);
}

static void odd_exits(void)
{
	draw(recurse);
	unwanted(ROUNDS);
	if (!setjmp(escape))
		draw(jump_out);
	draw(work);
	unwanted(ROUNDS);
	draw(exec_self);
}

/* For perf record -p: the threads are there before it, and go on when told to. */
static void wait_until_told(void)
{
	if (gettid() == getpid())
		close(creat("/run/ready", 0600));
	while (access("/run/go", F_OK))
		usleep(50000);
}

static void when_told(void)
{
	wait_until_told();
	run_threads(1, draw_once, draw_once);
}

static void attached(void)
{
	run_threads(1, when_told, when_told);
}

static void writes(void)
{
	int fd = open("/dev/zero", O_RDWR);
	char byte = 0;

	for (int i = 0; i < 5000; i++) {
		unwanted(500);
		if (write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1)
			err(1, "/dev/zero");
	}
}

/* Often, so that one sleeper's waking preempts another inside a probe. */
static void sleep_a_while(void)
{
	for (int i = 0; i < 50; i++)
		usleep(10000);
	outside();
}

static void sleepers(void)
{
	run_threads(SLEEPERS, sleep_a_while, NULL);
}

static int jostles, null_fd;

static void write_a_byte(void)
{
	if (write(null_fd, "", 1) != 1)
		err(1, "/dev/null");
}

static bool jostle_once(void)
{
	if (__sync_fetch_and_add(&jostles, 1) >= JOSTLES)
		return false;

	draw(write_a_byte);
	return true;
}

static void jostle_steadily(void)
{
	while (jostle_once())
		;
}

static void take_priority(int priority)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }))
		err(1, "sched_setscheduler");
}

static void jostle_urgently(void)
{
	take_priority(1);
	while (jostle_once())
		usleep(300);
}

/* One thread preempts the other wherever that can be, and then hits the same probes. */
static void jostle(void)
{
	null_fd = open("/dev/null", O_WRONLY);
	move_to_cpu(0);
	run_threads(1, jostle_urgently, jostle_steadily);
}

static bool finished;

/* It preempts the others wherever they are, and then has a region and work outside it. */
static void cut_in(void)
{
	take_priority(2);
	for (int i = 0; i < PILE_UPS; i++) {
		usleep(400);
		write_a_byte();
		unwanted(15000);
	}
	finished = true;
}

static void write_steadily(void)
{
	while (!finished)
		write_a_byte();
}

static void write_in_bursts(void)
{
	take_priority(1);
	while (!finished) {
		for (int i = 0; i < 100; i++)
			write_a_byte();
		usleep(200);
	}
}

static void write_in_two_threads(void)
{
	run_threads(1, write_in_bursts, write_steadily);
}

/* Two threads are preempted inside the probes at once. */
static void pile_up(void)
{
	null_fd = open("/dev/null", O_WRONLY);
	move_to_cpu(0);
	run_threads(1, cut_in, write_in_two_threads);
}

static void look_up_steadily(void)
{
	static char value[4096];
	union bpf_attr map = {
		.map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = sizeof(value),
		.max_entries = 1,
	};
	union bpf_attr lookup;
	int zero = 0;

	memset(&lookup, 0, sizeof(lookup));
	lookup.map_fd = syscall(SYS_bpf, BPF_MAP_CREATE, &map, 20);
	lookup.key = (unsigned long)&zero;
	lookup.value = (unsigned long)value;
	while (!finished) {
		if (syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &lookup, sizeof(lookup)))
			err(1, "BPF_MAP_LOOKUP_ELEM");
	}
}

/* A thread is preempted inside bpf(2) while the other sleeps in a region. */
static void beside_bpf(void)
{
	null_fd = open("/dev/null", O_WRONLY);
	move_to_cpu(0);
	run_threads(1, cut_in, look_up_steadily);
}

static void wait_a_while(void)
{
	struct epoll_event event;
	int fd = epoll_create1(0);

	meet();
	epoll_pwait(fd, &event, 1, 1000, NULL);
	outside();
}

/* More are in one function than a kretprobe has room for. */
static void waiters(void)
{
	pthread_barrier_init(&barrier, NULL, SLEEPERS);
	run_threads(SLEEPERS, wait_a_while, NULL);
}

/* Unevenly apart, lest they beat with the period. */
static void short_calls(void)
{
	unsigned int seed = 1;

	null_fd = open("/dev/null", O_WRONLY);
	for (int i = 0; i < SHORT_CALLS; i++) {
		unwanted(1 + rand_r(&seed) % 64);
		write_a_byte();
	}
}

/* The fewest of an event of the emulator's that a system call and a read of the counter take. */
static long least_of(unsigned long config)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_RAW, .config = config, .pinned = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	long before, after, least = LONG_MAX;

	for (int i = 0; i < 200; i++) {
		if (read(fd, &before, sizeof(before)) != sizeof(before))
			err(1, "the counter");
		getppid();
		if (read(fd, &after, sizeof(after)) != sizeof(after))
			err(1, "the counter");
		if (after - before < least)
			least = after - before;
	}
	close(fd);
	return least;
}

/* Prints instructions and MSR accesses. */
static void cost(void)
{
	printf("%ld %ld\n", least_of(0x01ff), least_of(0x02ff));
}

/* 5% inside regions of 3/4 of a period. */
#define SHORT	7500

static int gap;

static void short_work(void)
{
	wanted(SHORT);
}

static void frames(void)
{
	unsigned int seed = gettid();

	for (int i = 0; i < 200; i++) {
		if (gap)
			usleep(gap);
		unwanted(17 * SHORT + rand_r(&seed) % (4 * SHORT));
		draw(short_work);
	}
}

static void close_frames(void)
{
	wait_until_told();
	for (int i = 0; i < WORKERS; i++)
		frames();
}

static void frames_when_told(void)
{
	wait_until_told();
	frames();
}

/* Ten ticks at HZ=250.  With -p each thread has gates of its own. */
static void distant_frames(void)
{
	gap = 40000;
	run_threads(WORKERS, frames_when_told, wait_until_told);
}

static const struct {
	const char *name;
	void (*run)(void);
} workloads[] = {
	{ "nest", nest }, { "overlap", overlap }, { "killed", killed },
	{ "handed_over", handed_over }, { "migrate", migrate }, { "family", family },
	{ "odd_exits", odd_exits }, { "outside", outside }, { "attached", attached },
	{ "writes", writes }, { "sleepers", sleepers }, { "close_frames", close_frames },
	{ "distant_frames", distant_frames }, { "jostle", jostle }, { "pile_up", pile_up },
	{ "beside_bpf", beside_bpf }, { "waiters", waiters }, { "short_calls", short_calls },
	{ "cost", cost }, { }
};

int main(int argc, char **argv)
{
	pthread_barrier_init(&barrier, NULL, 2);
	for (int i = 0; argc == 2 && workloads[i].name; i++) {
		if (!strcmp(argv[1], workloads[i].name)) {
			workloads[i].run();
			return 0;
		}
	}
	errx(2, "give the name of a workload");
}
