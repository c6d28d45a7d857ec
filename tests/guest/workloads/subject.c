// SPDX-License-Identifier: GPL-2.0
/* Workloads for the tests of bpfpmu.  Usage: subject NAME NUMBER */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "subject.h"
#include "workload.h"

#define SEPARATE	__attribute__((__noipa__))
#define THREADS		200
#define TEXT(number)	#number
#define TEXT_OF(macro)	TEXT(macro)

asm(".text\n"
	".globl user_leaf, user_pushes, user_outer, user_spin\n"
	".type user_leaf, @function; .type user_pushes, @function\n"
	".type user_outer, @function; .type user_spin, @function\n"
	"user_leaf: xor %eax, %eax; .fill 98, 1, 0x90; ret\n"
	"user_pushes: push %rbx; .fill 47, 1, 0x90; pop %rbx; ret\n"
	"user_outer: sub $8, %rsp; call user_leaf; call user_pushes; call user_leaf\n"
	"	add $8, %rsp; ret\n"
	"user_spin: mov %rdi, %rax; 1: dec %rax; jnz 1b; ret\n");

asm(".text\n"
	".globl after_nop3, after_nop5, descend\n"
	".type after_nop3, @function; .type after_nop5, @function; .type descend, @function\n"
	"after_nop3: nopl (%rax); .fill 48, 1, 0x90; ret\n"
	"after_nop5: .byte 0x0f, 0x1f, 0x44, 0, 0; .fill 48, 1, 0x90; ret\n"
	"descend: dec %rdi; jz 1f; call descend; jmp 2f; 1: nop; nop; 2: .fill 5, 1, 0x90; ret\n");

asm(".text\n"
	".globl wander; .type wander, @function\n"
	"wander: mov %rdi, %r8; 1: dec %rdi; jnz 1b\n"
	"	mov %rsi, %rdx; mov $8, %esi\n"
	"	mov $" TEXT_OF(SYS_sched_setaffinity) ", %eax; syscall\n"
	"	2: dec %r8; jnz 2b; ret\n");

/* Calls of 4,006 instructions, which go from CPU 0 to CPU 1 half way, or back. */
static void wanders(long calls)
{
	unsigned long cpus = 1;

	syscall(SYS_sched_setaffinity, 0, sizeof(cpus), &cpus);
	while (calls--) {
		cpus ^= 3;
		wander(1000, &cpus);
	}
}

static void nops(long calls)
{
	while (calls--) {
		after_nop3();
		after_nop5();
	}
}

static void umasks(long calls)
{
	while (calls--)
		umask(022);
}

/* Each burst of 100 calls is a new turn on the CPU. */
static void bursts(long count)
{
	while (count--) {
		usleep(100);
		umasks(100);
	}
}

static void known(long calls)
{
	while (calls--)
		user_outer();
}

static void *call_outer(void *calls)
{
	known((long)calls);
	return NULL;
}

/* Three times @calls: here, in a thread, and in a child's child. */
static void family(long calls)
{
	pthread_t thread;

	if (!fork()) {
		if (!fork())
			known(calls);
		_exit(wait(NULL) < 0);
	}
	wait(NULL);
	pthread_create(&thread, NULL, call_outer, (void *)calls);
	pthread_join(thread, NULL);
	known(calls);
}

static void *family_when_told(void *calls)
{
	close(creat("/run/ready", 0600));
	while (access("/run/go", F_OK))
		usleep(20000);
	family((long)calls);
	return NULL;
}

/* In a thread that is older than bpfpmu. */
static void attached(long calls)
{
	pthread_t thread;

	pthread_create(&thread, NULL, family_when_told, (void *)calls);
	pthread_join(thread, NULL);
}

static void *bounce(void *tid)
{
	for (int i = 0;; i++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(i % 2, &set);
		sched_setaffinity((long)tid, sizeof(set), &set);
		for (int round = 0; round < 300000; round++)
			asm volatile("");
	}
	return NULL;
}

/* Calls of 20,000,002 instructions, which a busy thread preempts and moves about. */
static void jostled(long calls)
{
	pthread_t thread;

	pthread_create(&thread, NULL, bounce, (void *)(long)gettid());
	while (calls--)
		user_spin(10000000);
}

static void *wake_and_call(void *calls)
{
	for (; *(long *)calls > 0; __atomic_sub_fetch((long *)calls, 1, __ATOMIC_RELAXED)) {
		usleep(1000);
		umask(022);
	}
	return NULL;
}

/* Call umask(2) until a real-time thread on this CPU has done so @calls times.  Prints the sum. */
static void preempted(long calls)
{
	long left = calls;
	pthread_t thread;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(sched_getcpu(), &set);
	if (sched_setaffinity(0, sizeof(set), &set) ||
	    pthread_create(&thread, NULL, wake_and_call, &left) ||
	    pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ 1 }))
		errx(1, "cannot start a real-time thread");

	for (; __atomic_load_n(&left, __ATOMIC_RELAXED); calls++)
		umask(022);
	printf("%ld\n", calls);
}

static int pipe_fds[2];

static void *read_a_byte(void *byte)
{
	return (void *)read(pipe_fds[0], byte, 1);
}

static void readers(long count)
{
	pthread_t threads[THREADS];
	char bytes[THREADS] = {};

	if (count < 0 || count > THREADS || pipe(pipe_fds))
		errx(1, "cannot start %ld threads", count);
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, read_a_byte, &bytes[i]);
	sleep(1);
	if (write(pipe_fds[1], bytes, count) != count)
		err(1, "write");
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void calls(long count)
{
	while (count--)
		close(open("/", O_RDONLY));
}

/* Of a path that is 20 deep. */
static void opens(long count)
{
	char path[64] = "/run";

	for (int i = 0; i < 19; i++)
		mkdir(strcat(path, "/d"), 0700);
	while (count--)
		close(open(path, O_RDONLY));
}

static void walk(const char *data, long size, long accesses)
{
	for (long i = 0; i < accesses; i++)
		asm volatile("movzbl %0, %%eax" : : "m" (data[i * 64 % size]) : "eax");
}

static SEPARATE void streams(const char *data, long accesses)
{
	walk(data, 16 << 20, accesses);
}

static SEPARATE void fits(const char *data, long accesses)
{
	walk(data, 16 << 10, accesses);
}

static void memory(long accesses)
{
	char *data = mmap(NULL, 16 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
			  -1, 0);

	streams(data, accesses);
	fits(data, accesses);
}

/* Take every general counter of @cpu, and keep them. */
static void hog(long cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS, .pinned = 1,
	};

	for (int i = 0; i < 4; i++) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
		__u64 count;

		if (fd < 0)
			err(1, "perf_event_open");
		/* The events of a map that was just closed stay for a grace period. */
		while (!read(fd, &count, sizeof(count))) {
			usleep(10000);
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		}
	}
	if (daemon(1, 0))
		err(1, "daemon");
	pause();
}

/* Five different failures, under a name that is not text. */
static void failures(long rounds)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .read_format = 1ULL << 63 };
	struct rlimit limit = { 2, 1 };

	prctl(PR_SET_NAME, "=a\"b,\033[2J\n\xff");
	while (rounds--) {
		syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
		syscall(SYS_mprotect, 1, 4096, PROT_READ);
		syscall(SYS_dup3, 0, 0, 0);
		syscall(SYS_ftruncate, 0, -1L);
		syscall(SYS_setrlimit, RLIMIT_NOFILE, &limit);
	}
}

static void dups(long count)
{
	while (count--)
		syscall(SYS_dup3, 0, 0, 0);
}

static const struct workload workloads[] = {
	{ "known", known }, { "family", family }, { "attached", attached },
	{ "jostled", jostled }, { "readers", readers }, { "calls", calls },
	{ "memory", memory }, { "hog", hog }, { "failures", failures },
	{ "preempted", preempted }, { "nops", nops }, { "descend", descend },
	{ "umasks", umasks }, { "opens", opens }, { "wanders", wanders },
	{ "dups", dups }, { "bursts", bursts }, { }
};

int main(int argc, char **argv)
{
	return run_workload(workloads, argc, argv);
}
