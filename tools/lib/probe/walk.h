/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Following a function's code from its entry to wherever it ends.
 *
 * A breakpoint that is not at the start of an instruction harms every process that runs
 * the file.  So an address is taken for code only if something leads there: a direct jump,
 * even into another function; a table of a switch; a slot of the PLT; the unwinder.
 */
#ifndef __PROBE_WALK_H
#define __PROBE_WALK_H

#include "op.h"

struct probe_addresses {
	__u64 *at;
	size_t count;
};

/* An instruction that the walk has reached, and that does not just go on to the next. */
struct probe_branch {
	__u64 address;
	enum probe_flow flow;	/* PROBE_FLOW_NEXT where a function runs into another */
	__u64 destination;	/* or 0 */
	int depth;		/* of the stack before it, or PROBE_UNKNOWN_DEPTH */
	__u64 slot;		/* that an indirect branch reads, or 0 */
	__u64 next;		/* where a call returns to, or 0 if it does not */
	bool stays;		/* an indirect jump that cannot leave its function */
};

struct probe_walk {
	DECLARE_PROBE_ARRAY(struct probe_branch, branches);
	struct probe_addresses landings;	/* where the indirect jumps that may leave can go */
	struct probe_addresses references;
	bool escapes;			/* a jump may lead to code that was not reached */
};

struct probe_walk probe_walk(struct probe_image *image, __u64 entry);
void probe_walk__free(struct probe_walk *walk);

/* Does @address lie inside an instruction that some walk has reached? */
bool probe_is_inside_op(const struct probe_image *image, __u64 address);

/* The slot that the stub at @address jumps through, if it is one of the PLT; or NULL. */
const struct probe_slot *probe_stub_slot(const struct probe_image *image, __u64 address);

/* What the IFUNC at @chooser can return, going by the addresses that its code loads. */
struct probe_addresses probe_find_choices(struct probe_image *image, __u64 chooser);

/*
 * callers.c: @visit is first asked, with @next 0, whether it wants calls of @callee or of the
 * symbol @import.  It then gets the calls that are proved to be code, wanted or not.
 */
typedef bool probe_call_visitor(void *context, __u64 address, __u64 callee, const char *import,
				__u64 next);
void probe_find_calls(struct probe_image *image, probe_call_visitor *visit, void *context);

/* tables.c: the places in @range that the tables at @references list. */
struct probe_addresses probe_read_tables(const struct probe_image *image,
					 const struct probe_range *range,
					 const struct probe_addresses *references);

#endif /* __PROBE_WALK_H */
