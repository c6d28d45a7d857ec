/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests' workloads share. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include <err.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#define SPIN_ROUND "dec %0; jnz 1b"
#else
#define SPIN_ROUND "subs %0, %0, #1; b.ne 1b"
#endif

/* Two instructions a round.  A macro, so that they are the caller's even at -O0. */
#define spin(rounds) ({ asm volatile("1: " SPIN_ROUND : "+r" (rounds) : : "cc"); })

struct workload {
	const char *name;
	void (*run)(long number);
};

/* The main() of "PROGRAM WORKLOAD NUMBER".  @workloads ends with an empty one. */
static inline int run_workload(const struct workload *workloads, int argc, char **argv)
{
	for (; argc == 3 && workloads->name; workloads++) {
		if (!strcmp(argv[1], workloads->name)) {
			workloads->run(strtol(argv[2], NULL, 10));
			return 0;
		}
	}
	errx(2, "give the name of a workload, and a number");
}

#endif /* TESTS_WORKLOAD_H */
