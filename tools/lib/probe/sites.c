// SPDX-License-Identifier: GPL-2.0
/* Where the breakpoints go.  See plan.h. */
#include <string.h>

#include <linux/kernel.h>

#include "plan.h"

/* The start of a function that is probed. */
struct entry {
	__u64 start;
	__u64 site;
	int skipped;
	const struct probe_body *names, *end;
	bool escapes;
};

struct chooser {
	struct probe_file *file;
	struct probe_image *image;
	DECLARE_PROBE_ARRAY(struct entry, entries);
	DECLARE_PROBE_ARRAY(struct probe_site, wanted);	/* an address can be here many times */
	bool sees_unwinding;
};

/* Some first instructions cannot be probed.  A later one will do, with the stack the same. */
static bool find_entry_site(const struct probe_image *image, struct entry *entry)
{
	const struct probe_range *range = probe_image__range(image, entry->start);
	struct probe_op op = {};

	for (entry->site = entry->start; entry->site - entry->start < PROBE_MAX_SKIP;
	     entry->skipped++) {
		if (probe_image__range(image, entry->site) != range ||
		    !probe_decode(image, entry->site, &op) ||
		    probe_is_inside_op(image, entry->site))
			break;
		/* Some kernels make a call of such a nop, once it has been hit. */
		if (!op.unprobeable && !(op.flow == PROBE_FLOW_NOP && op.length == 5))
			return true;
		if (op.flow > PROBE_FLOW_NOP || op.pushed)
			break;
		entry->site += op.length;
	}
	return false;
}

static bool can_probe(const struct probe_image *image, __u64 address, struct probe_op *op)
{
	return probe_decode(image, address, op) && !op->unprobeable &&
	       !probe_is_inside_op(image, address);
}

/* Unwinders and debuggers know the return from a signal by the bytes of its code. */
static bool is_signal_return(const struct probe_image *image, __u64 address)
{
	static const char code[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
	size_t size;
	const __u8 *bytes = probe_image__bytes(image, address, &size);

	return size >= sizeof(code) - 1 && !memcmp(bytes, code, sizeof(code) - 1);
}

const char *probe_check_body(struct probe_image *image, __u64 address)
{
	struct probe_walk walk = probe_walk(image, address);
	struct entry entry = { .start = address };
	const char *reason = NULL;
	struct probe_op op = {};

	for (size_t i = 0; i < walk.branches.count; i++) {
		if (walk.branches.at[i].flow == PROBE_FLOW_RETURN &&
		    !can_probe(image, walk.branches.at[i].address, &op))
			reason = "uprobes do not take the instruction that it returns by";
	}
	probe_walk__free(&walk);

	if (is_signal_return(image, address))
		return "it is the return from a signal handler, and is never called";
	return find_entry_site(image, &entry) ? reason :
						"uprobes do not take its first instruction";
}

static struct probe_site *want(struct chooser *chooser, __u64 address, int roles)
{
	struct probe_site *site = probe_append(&chooser->wanted);

	site->address = address;
	site->roles = roles;
	return site;
}

/* The entry whose site is hit next, by code that goes to @address; or NULL. */
static const struct entry *entry_at(const struct chooser *chooser, __u64 address)
{
	size_t next = probe_first_from(&chooser->entries, address + 1);

	if (!next || address > chooser->entries.at[next - 1].site)
		return NULL;
	return &chooser->entries.at[next - 1];
}

/* Of C++'s several constructors or destructors for one in the source, each calls the next. */
static bool are_variants(const struct probe_symbol *a, const struct probe_symbol *b)
{
	size_t at = 0;

	while (at < a->length && a->name[at] == b->name[at])
		at++;
	return a->length == b->length && at > 2 && at < a->length && a->name[0] == '_' &&
	       strchr("CD", a->name[at - 1]) &&
	       !strncmp(a->name + at + 1, b->name + at + 1, a->length - at - 1);
}

/* Two bodies of one function: when @a goes to @b, is that one call, or a recursion? */
static bool is_one_call(const struct probe_image *image, const struct probe_symbol *a,
			const struct probe_symbol *b)
{
	if (a->copy == PROBE_PART || b->copy == PROBE_PART)
		return b->copy == PROBE_PART;

	/* Go has wrappers, between its calling conventions and for generic functions. */
	return image->go || (a->chosen && b->chosen) || are_variants(a, b) ||
	       (a->version && b->version && strcmp(a->version, b->version));
}

static bool hands_over(const struct probe_image *image, const struct entry *from,
		       const struct entry *to)
{
	for (const struct probe_body *a = from->names; a < from->end; a++) {
		for (const struct probe_body *b = to->names; b < to->end; b++) {
			if (a->function == b->function && is_one_call(image, a->symbol, b->symbol))
				return true;
		}
	}
	return false;
}

static bool is_same_call(const struct probe_image *image, const struct entry *from,
			 const struct probe_branch *branch, const struct entry *to)
{
	const struct probe_range *range = probe_image__range(image, branch->address);

	if (branch->destination != to->start)
		return true;
	if (range != probe_image__range(image, from->start) && !(range && range->cold))
		return false;
	return from == to ? branch->flow != PROBE_FLOW_CALL : hands_over(image, from, to);
}

static void want_jump(struct chooser *chooser, const struct entry *from,
		      const struct probe_branch *branch)
{
	const struct entry *to = entry_at(chooser, branch->destination);
	bool same_call = to && is_same_call(chooser->image, from, branch, to);
	struct probe_site *site;
	struct probe_op op = {};

	if (!to || (branch->flow == PROBE_FLOW_CALL && !same_call))
		return;

	if (!can_probe(chooser->image, branch->address, &op)) {
		want(chooser, to->site, PROBE_FALLEN_INTO);
		return;
	}

	site = want(chooser, branch->address, PROBE_JUMP | (same_call ? PROBE_SAME_CALL : 0));
	site->destination = to->site;
	/* Where one function runs into the next, its last instruction may be a push or a pop. */
	if (branch->flow == PROBE_FLOW_CALL)
		site->depth = chooser->image->machine == EM_AARCH64 ? 0 : -chooser->image->word;
	else if (op.pushed != PROBE_UNKNOWN_DEPTH)
		site->depth = -op.pushed;
	if (branch->flow == PROBE_FLOW_NEXT && op.flow > PROBE_FLOW_NOP) {
		site->roles = 0;
		want(chooser, to->site, PROBE_FALLEN_INTO);
	}
}

static void want_function(struct chooser *chooser, struct entry *entry)
{
	struct probe_walk walk = probe_walk(chooser->image, entry->start);
	struct probe_site *site = want(chooser, entry->site, PROBE_ENTRY);

	site->row = entry->names->row;
	site->skipped = entry->skipped;
	site->skipped_bytes = entry->site - entry->start;

	for (size_t i = 0; i < walk.branches.count; i++) {
		const struct probe_branch *branch = &walk.branches.at[i];

		if (branch->flow == PROBE_FLOW_RETURN)
			want(chooser, branch->address, PROBE_RETURN);
		else if (branch->flow == PROBE_FLOW_INDIRECT && !branch->stays)
			want(chooser, branch->address, PROBE_INDIRECT_JUMP)->depth =
				max(branch->depth, 0);
		else if (branch->destination)
			want_jump(chooser, entry, branch);
	}
	for (size_t i = 0; i < walk.landings.count; i++)
		want(chooser, walk.landings.at[i], 0);

	entry->escapes = walk.escapes;
	probe_walk__free(&walk);
}

/* The roles of a call of the function @name, and of the place that it returns to. */
static void roles_around(const struct chooser *chooser, const char *name, int *before, int *after)
{
	static const char * const switches[] = {
		"swapcontext", "jump_fcontext", "ontop_fcontext",
	};
	static const char * const catches[] = {
		"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "__cxa_begin_catch",
		"runtime.deferreturn",
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		if (!strcmp(name, switches[i])) {
			*before |= PROBE_SUSPEND;
			*after |= PROBE_RESUME;
		}
	}
	for (size_t i = 0; chooser->sees_unwinding && i < ARRAY_SIZE(catches); i++) {
		if (!strcmp(name, catches[i]))
			*after |= PROBE_UNWOUND;
	}
}

/*
 * A function that jumps to code which was not walked, such as another file's, is seen to end
 * at the place that it returns to.  Returns whether a call needs sites; adds them if @next.
 */
static bool visit_call(void *context, __u64 address, __u64 callee, const char *import, __u64 next)
{
	struct chooser *chooser = context;
	const struct probe_image *image = chooser->image;
	const struct entry *entry = entry_at(chooser, callee);
	int before = 0, after = 0;

	if (import)
		roles_around(chooser, import, &before, &after);
	for (size_t i = probe_first_from(&image->symbols, callee);
	     i < image->symbols.count && image->symbols.at[i].address == callee; i++)
		roles_around(chooser, image->symbols.at[i].name, &before, &after);

	if (!after && !(entry && entry->escapes))
		return false;
	if (next && before)
		want(chooser, address, before);
	if (next)
		want(chooser, next, after);
	return true;
}

static void want_scheduler(struct chooser *chooser, const char *name, int role)
{
	const struct probe_symbol *symbol = probe_image__symbol(chooser->image, name);

	if (symbol)
		want(chooser, symbol->address, role);
}

/*
 * A goroutine must be seen to leave its thread before another thread can take it up.  The first
 * five give it away, and schedule() comes too late for that.  It covers any that a Go renames.
 */
static void want_go_switches(struct chooser *chooser)
{
	static const char * const leaves[] = {
		"runtime.goschedImpl", "runtime.goyield_m", "runtime.park_m", "runtime.preemptPark",
		"runtime.exitsyscall0", "runtime.schedule",
	};

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++)
		want_scheduler(chooser, leaves[i], PROBE_SUSPEND);
	want_scheduler(chooser, "runtime.execute", PROBE_SUSPEND | PROBE_RESUME);
}

static void merge_site(struct probe_site *site, const struct probe_site *more)
{
	if (more->roles & PROBE_ENTRY) {
		site->row = more->row;
		site->skipped = more->skipped;
		site->skipped_bytes = more->skipped_bytes;
	}
	if (more->roles & (PROBE_JUMP | PROBE_INDIRECT_JUMP)) {
		site->destination = more->destination;
		site->depth = more->depth;
	}
	site->roles |= more->roles;
}

/* A place that cannot be probed is left out.  At worst, a call is then seen not to end. */
static void merge_sites(struct chooser *chooser)
{
	struct probe_site *site = NULL;
	struct probe_op op = {};

	probe_sort(&chooser->wanted, probe_by_address);
	for (size_t i = 0; i < chooser->wanted.count; i++) {
		const struct probe_site *more = &chooser->wanted.at[i];

		if (!site || site->address != more->address) {
			if (!can_probe(chooser->image, more->address, &op))
				continue;

			site = probe_append(&chooser->file->sites);
			*site = (struct probe_site){
				.address = more->address, .word = chooser->image->word,
				.roles = chooser->image->go ? PROBE_GO : 0,
				.step = op.step, .taken = op.taken, .operand = op.operand,
			};
		}
		merge_site(site, more);
	}
}

void probe_choose_sites(struct probe_file *file, bool sees_unwinding)
{
	const struct probe_body *body = file->bodies.at, *end = body + file->bodies.count;
	struct chooser chooser = {
		.file = file, .image = &file->image, .sees_unwinding = sees_unwinding,
	};

	if (body == end)
		return;

	while (body < end) {
		struct entry *entry = probe_append(&chooser.entries);

		entry->start = body->address;
		entry->names = body;
		while (body < end && body->address == entry->start)
			entry->end = ++body;
		find_entry_site(chooser.image, entry);
	}

	for (size_t i = 0; i < chooser.entries.count; i++)
		want_function(&chooser, &chooser.entries.at[i]);
	probe_find_calls(chooser.image, visit_call, &chooser);
	if (file->image.go)
		want_go_switches(&chooser);

	merge_sites(&chooser);
	free(chooser.entries.at);
	free(chooser.wanted.at);
}
