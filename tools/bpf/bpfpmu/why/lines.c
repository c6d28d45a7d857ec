// SPDX-License-Identifier: GPL-2.0
/* From instructions to source lines.  See lines.h. */
#include <string.h>

#include "lib/source.h"
#include "why/lines.h"

static bool same_line(__u64 left, __u64 right)
{
	struct place a, b;

	if (left == right || !left || !right)
		return left == right;

	a = locate(left);
	b = locate(right);
	for (int i = 0; i < a.depth && a.depth == b.depth; i++) {
		if (a.frames[i].line != b.frames[i].line ||
		    strcmp(a.frames[i].file, b.frames[i].file))
			return false;
	}
	return a.depth && a.depth == b.depth;
}

/* One line can have several conditions, and which of them it was makes no difference. */
static void settle_by_line(struct chain *chain)
{
	int kept = 0, known;

	for (int i = 0; i < chain->nr_candidates; i++) {
		for (known = 0;
		     known < kept && !same_line(chain->candidates[known], chain->candidates[i]);)
			known++;
		if (known == kept)
			chain->candidates[kept++] = chain->candidates[i];
	}
	chain->nr_candidates = kept;

	if (kept == 1 && chain->no_others && chain->links[chain->nr_links - 1].certain) {
		chain->decided = chain->candidates[0];
		chain->nr_candidates = 0;
		chain->doubt = NO_DOUBT;
	}
}

/* The comparison that leads straight to the jump at @address, or 0. */
static __u64 comparison_before(__u64 address)
{
	const struct instruction *insn;
	__u64 found = 0;

	for (__u64 at = ksym_at(address)->start; at < address && (insn = instruction_at(at));
	     at += insn->length) {
		if (insn->op <= OP_TEST || insn->op > OP_JUMP_IF)
			found = insn->op <= OP_TEST ? at : 0;
	}
	return found;
}

/* The line of the call that an inlined condition is under would not be a verdict. */
static void require_line(struct chain *chain)
{
	__u64 comparison;

	if (!chain->decided || !locate(chain->decided).outer)
		return;

	comparison = comparison_before(chain->decided);
	if (comparison && !locate(comparison).outer) {
		chain->decided = comparison;
		return;
	}
	chain->candidates[0] = chain->decided;
	chain->nr_candidates = 1;
	chain->no_others = false;
	chain->decided = 0;
	chain->doubt = DOUBT_NO_LINE;
}

int merge_by_line(struct cause **causes, int count)
{
	int kept = 0, known;

	for (int i = 0; i < count; i++) {
		struct chain *chain = &causes[i]->chain;

		settle_by_line(chain);
		require_line(chain);
		for (known = 0; known < kept; known++) {
			if (chain->decided &&
			    causes[known]->failure.root == causes[i]->failure.root &&
			    same_calls(&causes[known]->chain, chain) &&
			    same_line(causes[known]->chain.decided, chain->decided))
				break;
		}
		if (known < kept)
			causes[known]->count += causes[i]->count;
		else
			causes[kept++] = causes[i];
	}
	return kept;
}
