// SPDX-License-Identifier: GPL-2.0
/* Calls that do not go to the symbol of their name.  Usage: names libc ROUNDS | copies | serve */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART	__attribute__((noipa))

static int sink;

static void call_libc(int rounds)
{
	pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
	pthread_spinlock_t lock;
	char text[8];

	pthread_spin_init(&lock, 0);
	for (int i = 0; i < rounds; i++) {
		memcpy(text, "/", 2);
		sink += strlen(text);
		pthread_cond_signal(&condition);
		pthread_spin_lock(&lock);
		pthread_spin_unlock(&lock);
		close(open(text, O_RDONLY));
	}
}

/* gcc makes a copy of this for its constant argument, and moves the call of abort() away. */
[[gnu::noinline]] static int scaled(int n, int factor)
{
	if (n > 1000)
		abort();
	return n * factor + sink;
}

/* It splits this after the test, and inlines that much into callers that it can see. */
int split(int n)
{
	if (n < 0)
		return 0;

	printf("%d %d %d\n", n, sink, n * sink);
	printf("%d %d %d\n", n + 1, sink, n - sink);
	printf("%d %d %d\n", n + 2, sink, n + sink);
	return sink++ + printf("%d\n", n);
}

static inline int folded(int n)
{
	return n * 3 + sink;
}

APART void copies(int count)
{
	int (*whole)(int n) = split;

	asm("" : "+r" (whole));
	for (int i = 0; i < count; i++)
		sink += scaled(i, 7) + folded(i) + split(i) + whole(i) + whole(-1);
}

APART void serve(void)
{
	sink++;
}

int main(int argc, char **argv)
{
	if (argc == 3) {
		call_libc(atoi(argv[2]));
	} else if (argc == 2 && !strcmp(argv[1], "copies")) {
		copies(5);
	} else {
		/* Once for each byte of its input. */
		puts("ready");
		fflush(stdout);
		while (getchar() != EOF)
			serve();
	}
	return 0;
}
