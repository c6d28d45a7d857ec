// SPDX-License-Identifier: GPL-2.0
/* From snapshots to the branches that one function took.  See path.h. */
#include <string.h>

#include "why/path.h"

#define LANDING_PAD	4

void add_branch(struct branches *list, struct branch branch)
{
	list->at = grow(list->at, list->count, sizeof(branch));
	list->at[list->count++] = branch;
}

/* Oldest first.  A branch into a thunk really goes where the thunk does. */
static int fold_thunks(const struct way *way, struct branch *folded)
{
	int count = 0;

	for (int i = way->count; i--;) {
		struct branch branch = way->branches[i];

		if (count && is_thunk(whole_address(branch.from)) &&
		    is_thunk(whole_address(folded[count - 1].to)))
			folded[count - 1].to = branch.to;
		else
			folded[count++] = branch;
	}
	return count;
}

static bool comes_in_at(struct branch branch, __u64 start, int slack)
{
	const struct ksym *function = ksym_at(start);

	return whole_address(branch.to) - start <= (__u64)slack &&
	       (!function || !is_in(whole_address(branch.from), function));
}

void join_way(struct branches *list, const struct way *way, __u64 start, int slack, __u64 callee)
{
	struct branch folded[MAX_BRANCHES];
	int end = fold_thunks(way, folded), first;

	while (callee && end && whole_address(folded[end - 1].to) - callee > LANDING_PAD)
		end--;
	for (first = end - 1; first >= 0 && !comes_in_at(folded[first], start, slack);)
		first--;

	for (int i = first; i < end; i++)
		add_branch(list, i < 0 ? (struct branch){} : folded[i]);
}

static void reverse(struct branch *first, struct branch *end)
{
	for (; first < --end; first++) {
		struct branch other = *first;

		*first = *end;
		*end = other;
	}
}

/* The conditions from @from up to @to have all fallen through, if the code allows of that. */
static bool add_run(struct branches *choices, __u64 from, __u64 to)
{
	const struct instruction *insn;
	int before = choices->count;

	for (; from < to; from += insn->length) {
		insn = instruction_at(from);
		if (!insn || (insn->op > OP_JUMP_IF && insn->op <= OP_TRAP))
			break;
		if (insn->op == OP_JUMP_IF)
			add_branch(choices, (struct branch){ from, from + insn->length });
	}
	if (from != to)
		choices->count = before;
	else if (choices->count > before)
		reverse(choices->at + before, choices->at + choices->count);
	return from == to;
}

/* Returns its address, or 0 if there is no such branch in the code. */
static __u64 add_taken(struct path *path, struct branch branch, const struct ksym *function)
{
	const struct instruction *insn = instruction_at(whole_address(branch.from));

	/* AMD can give the address of the comparison that it has fused with the jump. */
	if (insn && insn->op <= OP_TEST) {
		branch.from += insn->length;
		insn = instruction_at(whole_address(branch.from));
		if (insn && (insn->op != OP_JUMP_IF || (__u32)insn->destination != branch.to))
			return 0;
	}
	if (!insn || insn->op < OP_JUMP_IF || insn->op > OP_RETURN)
		return 0;

	add_branch(&path->taken, branch);
	if (insn->op == OP_JUMP_IF)
		add_branch(&path->choices, (struct branch){ branch.from, insn->destination });
	else if (insn->op == OP_JUMP && !insn->destination &&
		 is_in(whole_address(branch.to), function))
		add_branch(&path->choices, branch);
	return whole_address(branch.from);
}

/* The newest before @end that leaves from @function, or NULL. */
static const struct branch *last_from(const struct branch *first, const struct branch *end,
				      const struct ksym *function)
{
	while (end-- > first && end->from) {
		if (is_in(whole_address(end->from), function))
			return end;
	}
	return NULL;
}

static bool returns_to(const struct branch *call, __u64 address)
{
	const struct instruction *insn = instruction_at(whole_address(call->from));

	return insn && insn->op == OP_CALL && whole_address(call->from) + insn->length == address;
}

struct path find_path(const struct branch *first, const struct branch *end,
		      const struct ksym *function, __u64 start, int slack)
{
	const struct branch *branch = last_from(first, end, function);
	struct path path = {};
	__u64 reached = branch ? add_taken(&path, *branch, function) : 0, to;

	while (reached && branch-- > first && branch->from) {
		to = whole_address(branch->to);
		if (!is_in(to, function) || !add_run(&path.choices, to, reached))
			break;

		path.whole = comes_in_at(*branch, start, slack);
		if (path.whole)
			break;
		if (is_in(whole_address(branch->from), function)) {
			reached = add_taken(&path, *branch, function);
			continue;
		}

		/* It is back from a function without a probe, or from an interrupt. */
		branch = last_from(first, branch, function);
		if (branch && whole_address(branch->from) == to)
			reached = to;
		else
			reached = branch && returns_to(branch, to) ?
				  add_taken(&path, *branch, function) : 0;
	}

	if (path.taken.count)
		reverse(path.taken.at, path.taken.at + path.taken.count);
	if (path.choices.count)
		reverse(path.choices.at, path.choices.at + path.choices.count);
	return path;
}

static bool is_generated(__u32 address)
{
	const struct ksym *sym = ksym_at(whole_address(address));

	return !sym || ksym_is_generated(sym) || !strncmp(sym->name, "__bpf_", 6);
}

struct branches filtered_path(const struct way *way, const struct ksym *function)
{
	struct branch folded[MAX_BRANCHES];
	int count = fold_thunks(way, folded), first = 0, end = 0;
	struct branches list = {};

	for (int i = 0; i < count; i++) {
		if (is_in(whole_address(folded[i].from), function) ||
		    is_in(whole_address(folded[i].to), function))
			end = i + 1;
	}

	/* After a tail call, the way to the probe is another function's. */
	while (end < count && !is_generated(folded[end].from) &&
	       (!end || !is_generated(folded[end - 1].to)))
		end++;
	for (int i = 0; i < end - 1; i++)
		first = is_generated(folded[i].from) ? i + 1 : first;

	while (first < end)
		add_branch(&list, folded[first++]);
	return list;
}
