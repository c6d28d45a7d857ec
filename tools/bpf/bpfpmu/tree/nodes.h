/* SPDX-License-Identifier: GPL-2.0 */
/* What "bpfpmu tree" has found, node by node. */
#ifndef BPFPMU_TREE_NODES_H
#define BPFPMU_TREE_NODES_H

#include "func/results.h"
#include "tree/tree.h"

struct node {
	/* Its total is its self plus its children's totals, even if a call is unfinished. */
	struct func_result result;
	struct node *parent, *root;
	struct node **children;
	int nr_children;
	int depth;
	/* The calls that are in its self: as the options have asked, and for lack of room. */
	__u64 cut, dropped;
	double slack;		/* see judge_result() */
};

/* The nodes that are to be shown, each before its children. */
struct forest {
	struct node **nodes;
	int count;
	__u64 cut, dropped, interrupts;
};

/* Where the programs keep the shape. */
struct shape {
	struct tree *tree;
	struct bpf_map *rows, *branches;
	double min_percent;
};

/* Before any probe is attached: give each root a node. */
void plant_roots(const struct measurement *run, const struct shape *shape);

/* Of the calls since the last time.  All get the @gaps.  The next call frees it. */
const struct forest *take_forest(struct measurement *run, const struct shape *shape,
				 unsigned int gaps, bool last);

#endif /* BPFPMU_TREE_NODES_H */
