/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu tree". */
#ifndef BPFPMU_TREE_PRINT_H
#define BPFPMU_TREE_PRINT_H

#include "tree/nodes.h"

/* print.c: for programs. */
void print_tree_json(const struct forest *forest, double seconds);
void print_tree_csv(const struct forest *forest, double seconds);
void print_folded(const struct forest *forest);
void draw_tree(const struct forest *forest, const char *path);

/* table.c: for people. */
void print_tree_table(const struct forest *forest, double seconds);

/* table.c: without the file, if the root has named that. */
const char *short_name(const struct node *node);

#endif /* BPFPMU_TREE_PRINT_H */
