/* SPDX-License-Identifier: GPL-2.0 */
/* Flame graphs: one SVG file, with its own script for zoom and search. */
#ifndef BPFPMU_LIB_FLAME_H
#define BPFPMU_LIB_FLAME_H

#include "lib/error.h"

/* The texts can hold any bytes. */
struct frame {
	const char *name, *detail;
	int depth;
	double width;		/* in any unit; no less than its children's together */
	double change;		/* in a graph of differences: red above zero, and blue below */
};

/* Each of the @frames comes before its children. */
__checked struct error *write_flame_graph(const char *path, const char *title,
					  const struct frame *frames, int count, bool differences);

#endif /* BPFPMU_LIB_FLAME_H */
