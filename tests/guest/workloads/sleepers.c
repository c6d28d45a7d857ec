// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: sleepers THREADS
 *
 * Each thread calls readv(2) once.  Says "asleep" when all are inside, and wakes them
 * at the end of standard input.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

struct sleeper {
	pthread_t thread;
	atomic_int tid;
	/*
	 * glibc gives back a stack of its own as the thread ends.  On a busy host, the flushes of
	 * the TLB for thousands of them take long enough for RCU to report a stall.
	 */
	char stack[32 << 10];
};

static int alarm_pipe[2];

static void *sleep_in_readv(void *arg)
{
	struct sleeper *self = arg;
	char byte;

	self->tid = syscall(SYS_gettid);
	return (void *)readv(alarm_pipe[0], &(struct iovec){ &byte, 1 }, 1);
}

static int is_asleep(int tid)
{
	char path[64], state = 0;
	FILE *file;

	sprintf(path, "/proc/self/task/%d/stat", tid);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
		err(1, "cannot read %s", path);
	fclose(file);
	return state == 'S';
}

int main(int argc, char **argv)
{
	int count = argc == 2 ? atoi(argv[1]) : 0;
	struct sleeper *all = count > 0 ? calloc(count, sizeof(*all)) : NULL;
	pthread_attr_t attr;

	if (!all || pipe(alarm_pipe))
		errx(2, "give a number of threads");

	pthread_attr_init(&attr);
	for (int i = 0; i < count; i++) {
		pthread_attr_setstack(&attr, all[i].stack, sizeof(all[i].stack));
		if (pthread_create(&all[i].thread, &attr, sleep_in_readv, &all[i]))
			errx(1, "cannot start thread %d", i);
	}
	for (int i = 0; i < count; i++) {
		while (!all[i].tid || !is_asleep(all[i].tid))
			usleep(1000);
	}

	puts("asleep");
	fflush(stdout);
	while (getchar() != EOF)
		;

	close(alarm_pipe[1]);
	for (int i = 0; i < count; i++)
		pthread_join(all[i].thread, NULL);
	return 0;
}
