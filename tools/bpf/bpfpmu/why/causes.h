/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the traces and the counts from the programs, and adding them up by their causes. */
#ifndef BPFPMU_WHY_CAUSES_H
#define BPFPMU_WHY_CAUSES_H

#include "why/chain.h"
#include "why/load.h"

/* Failures that have the same chain, and the same line that decided or the same doubts. */
struct cause {
	struct failure failure;		/* the first of them */
	struct chain chain;
	__u64 count;
};

/* Since the last report. */
struct causes {
	struct cause **at;
	int count;
	struct root_totals roots[MAX_ROOTS];
	__u64 unrecorded[MAX_ROOTS];	/* failures on a CPU where our recorder was not running */
};

/* With @filtered, the recorder drops some kinds of branch. */
void open_causes(const struct why_programs *programs, bool filtered);

/* Explain the traces that have come.  The sooner, the sooner are the watches in place. */
void drain_traces(void);

/* Valid until the next call of either function. */
struct causes *take_causes(void);

bool same_calls(const struct chain *a, const struct chain *b);

#endif /* BPFPMU_WHY_CAUSES_H */
