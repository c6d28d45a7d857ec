// SPDX-License-Identifier: GPL-2.0
/* From a snapshot to the branches of one call.  See path.h. */
#include <string.h>

#include "why/path.h"

/* A trampoline calls the function just past its landing pad and ftrace's call. */
#define ENTRY_SIZE	9

static bool name_starts(__u64 address, const char *prefix)
{
	const struct ksym *sym = ksym_at(address);

	return sym && !strncmp(sym->name, prefix, strlen(prefix));
}

static bool name_has(__u64 address, const char *part)
{
	const struct ksym *sym = ksym_at(address);

	return sym && strstr(sym->name, part);
}

bool is_thunk(__u64 address)
{
	return name_has(address, "_return_thunk") || name_starts(address, "__x86_indirect_") ||
	       (name_starts(address, "srso_") && name_has(address, "safe_ret"));
}

bool is_in(__u64 address, const struct ksym *function)
{
	const struct ksym *sym = ksym_at(address);
	size_t length = strlen(function->name);

	return sym && (sym->start == function->start ||
		       (!strncmp(sym->name, function->name, length) &&
			!strncmp(sym->name + length, ".cold", 5)));
}

static bool is_generated(__u64 address)
{
	const struct ksym *sym = ksym_at(address);

	return !sym || ksym_is_generated(sym);
}

static bool is_probe(__u64 address)
{
	return is_generated(address) || name_starts(address, "__bpf_prog_") ||
	       name_starts(address, "__bpf_tramp_");
}

static void remove_branches(struct path *path, int from, int to)
{
	memmove(&path->branches[from], &path->branches[to],
		(path->nr_branches - to) * sizeof(*path->branches));
	path->nr_branches -= to - from;
}

/* A branch into a thunk really goes where the thunk does. */
static void fold_thunks(struct path *path)
{
	for (int i = path->nr_branches - 1; i >= 0; i--) {
		if (!is_thunk(path->branches[i].from))
			continue;
		if (i && is_thunk(path->branches[i - 1].to))
			path->branches[i - 1].to = path->branches[i].to;
		else if (i)
			continue;
		remove_branches(path, i, i + 1);
	}
}

/* An interrupt returns to where it came from; or it began before the oldest branch. */
static void remove_interrupts(struct path *path)
{
	for (int end = path->nr_branches - 1; end >= 0; end--) {
		int start = end;

		if (!name_has(path->branches[end].from, "iret") &&
		    !name_has(path->branches[end].from, "common_interrupt_return"))
			continue;

		while (start && path->branches[start].from != path->branches[end].to)
			start--;
		remove_branches(path, start, end + 1);
		end = start;
	}
}

/*
 * Did the branches before @end return to a program, or to the code that runs one?  A program
 * that was loaded after us has no symbol, but it is left before the next one is entered.
 */
static bool ends_inside_a_probe(const struct path *path, int end)
{
	if (name_starts(path->branches[end - 1].to, "__bpf_") ||
	    name_starts(path->branches[end - 1].to, "bpf_prog_"))
		return true;

	for (int i = end; i < path->nr_branches; i++) {
		if (name_starts(path->branches[i].to, "__bpf_prog_enter"))
			return false;
		if (name_starts(path->branches[i].to, "__bpf_prog_exit"))
			return true;
	}
	return false;
}

/*
 * The function's last branch is its own return or, after a tail call, that of
 * another function into the trampoline.
 */
static void remove_way_out(struct path *path, const struct ksym *function)
{
	struct branch *branches = path->branches;
	int end = path->nr_branches - 1;
	bool seen;

	while (end > 0 &&
	       !is_in(branches[end].from, function) && !is_in(branches[end].to, function))
		end--;
	seen = end >= 0 &&
	       (is_in(branches[end].from, function) || is_in(branches[end].to, function));

	while (end >= 0 && end < path->nr_branches &&
	       (!is_probe(branches[end].from) || is_in(branches[end].to, function))) {
		if (is_generated(branches[end++].to))
			break;
	}

	if (!seen && end > 0 && ends_inside_a_probe(path, end))
		end = 0;
	path->nr_branches = end < 0 ? 0 : end;
}

static void remove_way_in(struct path *path, const struct ksym *function)
{
	for (int i = path->nr_branches - 1; i >= 0 && !path->whole; i--) {
		const struct branch *branch = &path->branches[i];

		path->whole = is_generated(branch->from) &&
			      branch->to - function->start <= ENTRY_SIZE;
		if (path->whole)
			remove_branches(path, 0, i);
	}

	/* A filter has hidden the entry, or a callee has a probe of its own. */
	for (int i = path->nr_branches - 1; i >= path->whole; i--) {
		if (is_probe(path->branches[i].from))
			remove_branches(path, i, i + 1);
	}
}

struct path make_path(const struct failure *failure, const struct ksym *function)
{
	struct path path = { .error = failure->error, .count = failure->count };
	int count = 0;

	memcpy(path.comm, failure->comm, sizeof(failure->comm));
	while (count < (int)failure->nr_branches && failure->branches[count].from)
		count++;
	while (count)
		path.branches[path.nr_branches++] = failure->branches[--count];

	fold_thunks(&path);
	remove_interrupts(&path);
	remove_way_out(&path, function);
	remove_way_in(&path, function);

	/* The trampoline's addresses would split paths when another probe attaches. */
	for (int i = 0; i < path.nr_branches; i++) {
		if (is_generated(path.branches[i].from))
			path.branches[i].from = 0;
		if (is_generated(path.branches[i].to))
			path.branches[i].to = 0;
	}
	return path;
}

bool same_path(const struct path *a, const struct path *b)
{
	return a->error == b->error && a->nr_branches == b->nr_branches &&
	       !memcmp(a->branches, b->branches, a->nr_branches * sizeof(*a->branches));
}
