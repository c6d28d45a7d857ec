/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways through a function.
 *
 * A search runs the function on the machine of machine.h, and forks at each condition.  With
 * evidence, it drops the ways that make other calls than the trace has, take other branches than
 * the record or a watch has seen, or return another value.  The true way is among those left.
 */
#ifndef BPFPMU_WHY_SEARCH_H
#define BPFPMU_WHY_SEARCH_H

#include "why/frame.h"
#include "why/machine.h"

/* The value that is to be explained. */
struct goal {
	struct outline result;
	/* Unless @error is 0, it is not the result, but this errno at @offset past an argument. */
	int error, argument;
	__s64 offset;
};

struct state {
	struct machine machine;
	__u64 address;
	int stretch;
	int choice;		/* the next of the stretch's path, or -1 if that has not begun */
};

enum node_kind {
	NODE_CHOICE,	/* before a condition, or an indirect jump */
	NODE_END,	/* %rax has the value of the goal, and all else is cleared */
	NODE_LOST,	/* it goes on somewhere unknown */
};

struct node {
	struct state state;
	enum node_kind kind;
	struct edge {
		struct node *from;	/* NULL for the start */
		bool holds;
	} *edges;			/* that lead here */
	int nr_edges;

	struct node *next_in_bucket;
	__u64 hash;
	const void *mark;		/* for the search's user */
};

struct search {
	const struct frame *frame;
	struct goal goal;
	bool without_evidence;
	bool lenient;			/* the kernel may have skipped probes */
	__u64 barred;			/* a way that comes to this address is dropped */

	struct node **nodes;
	int nr_nodes;
	bool watched;			/* a watch has ruled something out */

	/* The rest is private. */
	struct node **buckets, **pending;
	int nr_pending;
	struct locals locals;
	struct value tested;		/* by the condition at which another way has started */
};

/* Whether the kernel's probes see the calls of a function. */
void set_probe_test(bool (*has_probe)(const struct ksym *function));

void start_at_entry(struct search *search);

/* Start with the way that the condition at @node did not go, if it did as @holds. */
void start_with_other_way(struct search *search, const struct search *of, const struct node *node,
			  bool holds);

/* The next node that is no NODE_CHOICE, or NULL.  Beyond @limit nodes, it is NODE_LOST. */
struct node *next_ending(struct search *search, int limit);

void free_search(struct search *search);

#endif /* BPFPMU_WHY_SEARCH_H */
