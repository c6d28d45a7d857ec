/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that "bpfpmu why" is about, and those that they may call. */
#ifndef BPFPMU_WHY_ROOTS_H
#define BPFPMU_WHY_ROOTS_H

#include "lib/targets.h"
#include "why/why.h"

struct roots {
	struct targets targets;		/* the roots' rows come first */
	int count;
	union why_cookie *cookies;	/* for each site */
	bool shallow;			/* only the roots have probes */
	bool by_trampoline;		/* there is one site, and it needs no kprobe */
};

/* From the command line's words.  Exits unless each names a function that can return an errno. */
void find_roots(struct roots *roots, bool shallow);

/* Is it one that our probes see? */
bool has_probe(const struct roots *roots, const struct ksym *function);

#endif /* BPFPMU_WHY_ROOTS_H */
