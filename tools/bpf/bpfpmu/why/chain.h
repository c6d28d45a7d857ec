/* SPDX-License-Identifier: GPL-2.0 */
/* From a root's failure down to where its error began. */
#ifndef BPFPMU_WHY_CHAIN_H
#define BPFPMU_WHY_CHAIN_H

#include "why/frame.h"

#define MAX_LINKS	48
#define MAX_CANDIDATES	8
#define MAX_PATH	64

struct link {
	const struct ksym *function;
	enum result_type result_type;
	struct outline result;	/* its size is 0 if it is not known */
	int wrote;		/* the errno that it has stored through an argument, or 0 */
	bool unseen;		/* it has no probe, and so no @arguments */
	bool certain;		/* else it only returned the same errno, and last */
	__u64 arguments[MAX_ARGUMENTS];

	__u64 call;		/* of the next link */
	__u64 tested;		/* where the next one's result was turned into another; or 0 */
};

/* Why the last link has no line that decided. */
enum doubt {
	NO_DOUBT,
	DOUBT_SEVERAL,		/* more than one way fits */
	DOUBT_STORED,		/* the errno was in memory, or an argument of the root */
	DOUBT_NO_WAY,		/* none fits, or the code cannot be followed */
	DOUBT_NO_LINE,		/* the condition is known, but the compiler has given it no line */
	DOUBT_FILTER,		/* the recorder had a filter, and there was no search */
};

/* What, beside the calls and their results, the chain rests on. */
enum evidence {
	FROM_RECORDER	= 1 << 0,
	FROM_WATCHES	= 1 << 1,
};

struct chain {
	struct link links[MAX_LINKS];
	int nr_links;
	__u64 decided;		/* or 0 */
	enum doubt doubt;
	unsigned int evidence;

	/* With DOUBT_SEVERAL: the conditions that can have decided, and whether one must have. */
	__u64 candidates[MAX_CANDIDATES];
	int nr_candidates;
	bool no_others;

	/* The last link's own.  A branch to 0 is the return into the probe. */
	struct branch path[MAX_PATH];
	int path_length;
	bool whole;
};

void find_chain(const struct trace *trace, struct chain *chain);

/* For a recorder with a filter: the root alone, with all branches of its last snapshot. */
void list_branches(const struct trace *trace, struct chain *chain);

#endif /* BPFPMU_WHY_CHAIN_H */
