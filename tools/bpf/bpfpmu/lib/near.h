/* SPDX-License-Identifier: GPL-2.0 */
/* Suggestions for a misspelt name. */
#ifndef BPFPMU_LIB_NEAR_H
#define BPFPMU_LIB_NEAR_H

#include "lib/memory.h"

#define NEAR_MATCHES	4

/* The names that are most like a word.  Zero it, and set @word. */
struct near_matches {
	const char *word;
	char *names[NEAR_MATCHES];
	int distances[NEAR_MATCHES];
};

void near_consider(struct near_matches *near, const char *name);

/* "; did you mean a or b?", or nothing. */
const char *near_list(const struct near_matches *near);

#endif /* BPFPMU_LIB_NEAR_H */
