/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs of "bpfpmu tree" share with user space. */
#ifndef BPFPMU_TREE_TREE_H
#define BPFPMU_TREE_TREE_H

#include <linux/types.h>

/* A level must fit struct call, and a node both a branch and a bucket's key. */
#define MAX_DEPTH	255
#define MAX_NODES	100000

/* What a function has to do with the scheduler. */
enum role {
	ROLE_NONE,
	ROLE_YIELDS,		/* a switch inside it is of its own choosing */
	ROLE_SWITCH_BEGINS,	/* the first that __schedule() calls, which has no probe itself */
	ROLE_SWITCH_ENDS,
};

/* The map "rows" has one for each. */
struct tree_row {
	__u32 root;		/* its node plus one, or 0 if it is none of the roots */
	__u32 role;
};

/* The section .data.tree. */
struct tree {
	__u32 max_depth;
	__u32 branch_bits;	/* the map "branches" has two to this power */
	__u32 nr_nodes;		/* it can pass the limit */
	__u32 root_in_interrupt;
};

/* A branch leads from a node, by a row, to a node.  It is one word, to be made in one step. */
#define BRANCH_BITS		21
#define BRANCH_PART(word, n)	((word) >> (n) * BRANCH_BITS & ((1U << BRANCH_BITS) - 1))
#define BRANCH_KEY(parent, row)	((__u64)(parent) << BRANCH_BITS | (row))
#define BRANCH_PARENT(word)	BRANCH_PART(word, 2)
#define BRANCH_ROW(word)	BRANCH_PART(word, 1)
#define BRANCH_NODE(word)	BRANCH_PART(word, 0)

#endif /* BPFPMU_TREE_TREE_H */
