/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a trace says of one call.
 *
 * The calls that it made of functions with probes divide it into stretches.  What else ran in a
 * stretch was called by a function without a probe, or by an exception.  Such a function is
 * unseen, but it gets a frame too, from the part of its caller's evidence that is its own.
 */
#ifndef BPFPMU_WHY_FRAME_H
#define BPFPMU_WHY_FRAME_H

#include "why/path.h"

struct trace {
	struct failure failure;
	struct call *calls;		/* the root's first */
};

/* A call that a frame's function, or something under it without a probe, has made. */
struct entrance {
	const struct call *call;
	int position;			/* in the record, just after its entry */
};

struct stretch {
	const struct call *callee;	/* NULL in the last one */
	const struct entrance *others, *end_of_others;
	int first, end;			/* in the record */
	struct path path;
	int passes_on;			/* the callee returns its argument of this number; or -1 */
};

struct frame {
	const struct trace *trace;
	const struct ksym *function;
	const struct call *call;	/* that of the nearest caller with a probe, if @unseen */
	bool unseen;
	struct stretch *stretches;
	int nr_stretches;

	/* An unseen frame borrows these. */
	struct branches record;
	struct entrance *entries;
};

struct frame frame_of_call(const struct trace *trace, const struct call *call);

/* For the call or jump at @address in a stretch.  The function is NULL if it is not known. */
struct frame frame_of_unseen(const struct frame *caller, int stretch, __u64 address);

void free_frame(struct frame *frame);

#endif /* BPFPMU_WHY_FRAME_H */
