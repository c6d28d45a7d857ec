// SPDX-License-Identifier: GPL-2.0
/* From a root's failure down to where its error began.  See chain.h. */
#include <stdlib.h>
#include <string.h>

#include "why/chain.h"
#include "why/decide.h"

/* What a link says to its caller, if not the number of the argument that was the errno. */
enum { SETTLED = -1, UNSETTLED = -2, UNCONDITIONAL = -3 };

static int explain(struct frame *frame, struct goal goal, bool certain, struct chain *chain);

static struct link *add_link(struct chain *chain, const struct frame *frame, struct goal goal,
			     bool certain)
{
	struct link *link = &chain->links[chain->nr_links++];

	*link = (struct link){
		.function = frame->function, .result = goal.result, .wrote = goal.error,
		.result_type = frame->unseen ? RETURNS_UNKNOWN : frame->call->result_type,
		.unseen = frame->unseen, .certain = certain,
	};
	if (!frame->unseen)
		memcpy(link->arguments, frame->call->arguments, sizeof(link->arguments));
	return link;
}

static void add_to_path(struct chain *chain, struct branch branch)
{
	if (chain->path_length == MAX_PATH) {
		memmove(chain->path, chain->path + 1, --chain->path_length * sizeof(branch));
		chain->whole = false;
	}
	chain->path[chain->path_length++] = branch;
}

/* Make @frame's link, which is @link, the last. */
static void end_chain(struct chain *chain, struct link *link, const struct frame *frame)
{
	chain->nr_links = link - chain->links + 1;
	link->call = 0;
	link->tested = 0;
	chain->doubt = NO_DOUBT;
	chain->nr_candidates = 0;
	chain->path_length = 0;
	chain->whole = true;

	for (int i = 0; i < frame->nr_stretches; i++) {
		const struct stretch *stretch = &frame->stretches[i];

		chain->whole &= stretch->path.whole;
		for (int j = 0; j < stretch->path.taken.count; j++) {
			struct branch branch = stretch->path.taken.at[j];

			if (!frame->unseen &&
			    instruction_at(whole_address(branch.from))->op == OP_RETURN)
				branch.to = 0;
			add_to_path(chain, branch);
		}
		if (stretch->callee && stretch->callee->flags & CALL_BY_JUMP)
			break;
	}
}

static int explain_call(const struct trace *trace, const struct call *call, struct goal goal,
			bool certain, struct chain *chain)
{
	struct frame frame = frame_of_call(trace, call);
	int outcome = explain(&frame, goal, certain, chain);

	free_frame(&frame);
	return outcome;
}

static struct goal goal_of_call(const struct call *call)
{
	return (struct goal){ .result = outline_of(call->result, call->result_type) };
}

static bool has_returned(const struct call *call, int error)
{
	return error && error_in(outline_of(call->result, call->result_type)) == error;
}

/* Where the code settles nothing, a callee that returned the same errno is still worth seeing. */
static bool follow_same_error(const struct frame *frame, const struct reasons *reasons, int error,
			      struct link *link, struct chain *chain)
{
	for (int i = frame->nr_stretches - 1; i >= 0; i--) {
		const struct stretch *stretch = &frame->stretches[i];
		const struct call *call = NULL;
		bool own = !reasons->count, others = own;

		for (const struct reason *reason = reasons->at;
		     reason < reasons->at + reasons->count; reason++) {
			own |= reason->kind == BY_UNKNOWN ||
			       (reason->kind == BY_CALLEE && reason->stretch == i);
			others |= reason->kind == BY_UNKNOWN ||
				  (reason->kind == BY_UNSEEN && reason->stretch == i);
		}

		for (const struct entrance *entry = stretch->others;
		     others && entry < stretch->end_of_others; entry++)
			call = has_returned(entry->call, error) ? entry->call : call;
		if (own && stretch->callee && has_returned(stretch->callee, error))
			call = stretch->callee;
		if (!call)
			continue;

		if (call == stretch->callee && !(call->flags & CALL_BY_JUMP))
			link->call = whole_address(call->return_address) - 1;
		explain_call(frame->trace, call, goal_of_call(call), false, chain);
		return true;
	}
	return false;
}

static int leave_open(const struct frame *frame, const struct reasons *reasons, int error,
		      struct link *link, struct chain *chain)
{
	end_chain(chain, link, frame);
	if (chain->nr_links == MAX_LINKS ||
	    !follow_same_error(frame, reasons, error, link, chain)) {
		chain->no_others = true;
		for (int i = 0; i < reasons->count; i++) {
			if (reasons->at[i].kind == BY_CONDITION &&
			    chain->nr_candidates < MAX_CANDIDATES)
				chain->candidates[chain->nr_candidates++] = reasons->at[i].address;
			else
				chain->no_others = false;
		}
	} else if (chain->decided) {
		chain->candidates[0] = chain->decided;
		chain->nr_candidates = 1;
	}

	chain->no_others &= link == &chain->links[chain->nr_links - 1];
	chain->decided = 0;
	chain->doubt = reasons->count > 1 ? DOUBT_SEVERAL : DOUBT_NO_WAY;
	return UNSETTLED;
}

static int decide_here(const struct frame *frame, __u64 address, struct link *link,
		       struct chain *chain)
{
	end_chain(chain, link, frame);
	chain->decided = address;
	return SETTLED;
}

static int descend(struct frame *frame, struct goal goal, const struct reasons *reasons,
		   struct link *link, struct chain *chain)
{
	const struct reason *reason = reasons->at;
	struct stretch *stretch = &frame->stretches[reason->stretch];
	struct frame unseen;
	int outcome;

	link->call = reason->address;
	link->tested = reason->tested;
	if (reason->kind == BY_UNSEEN) {
		unseen = frame_of_unseen(frame, reason->stretch, reason->address);
		outcome = unseen.function ? explain(&unseen, reason->goal, link->certain, chain) :
			  leave_open(frame, reasons, error_of_goal(&goal), link, chain);
		link->call = reason->address;
		free_frame(&unseen);
		return outcome < 0 ? outcome : UNSETTLED;
	}

	outcome = explain_call(frame->trace, stretch->callee, reason->goal, link->certain, chain);
	if (outcome >= 0 && stretch->passes_on < 0 && !reason->goal.error) {
		stretch->passes_on = outcome;
		chain->nr_links = link - chain->links;
		return explain(frame, goal, link->certain, chain);
	}

	/* A callee that only reports a fact leaves the decision to the condition that asked. */
	if (error_of_goal(&reason->goal) ||
	    (outcome != UNCONDITIONAL && !(stretch->callee->flags & CALL_PARTIAL)))
		return outcome == SETTLED ? SETTLED : UNSETTLED;
	if (reason->tested || (error_of_goal(&goal) && reason->address))
		return decide_here(frame, reason->tested ?: reason->address, link, chain);
	return UNCONDITIONAL;
}

static int explain(struct frame *frame, struct goal goal, bool certain, struct chain *chain)
{
	struct link *link = add_link(chain, frame, goal, certain);
	struct reasons reasons = find_reasons(frame, goal);
	const struct reason *reason = reasons.at;
	int outcome;

	chain->evidence |= reasons.watched ? FROM_WATCHES : 0;
	for (int i = 0; i < frame->nr_stretches; i++)
		chain->evidence |= frame->stretches[i].path.taken.count ? FROM_RECORDER : 0;

	if (reasons.count != 1 || reason->kind == BY_UNKNOWN || chain->nr_links == MAX_LINKS) {
		outcome = leave_open(frame, &reasons, error_of_goal(&goal), link, chain);
	} else if (reason->kind == BY_CONDITION) {
		outcome = decide_here(frame, reason->address, link, chain);
	} else if (reason->kind == BY_CALLEE || reason->kind == BY_UNSEEN) {
		outcome = descend(frame, goal, &reasons, link, chain);
	} else {
		end_chain(chain, link, frame);
		chain->doubt = DOUBT_STORED;
		outcome = reason->kind == BY_ARGUMENT ? reason->goal.argument : UNCONDITIONAL;
	}
	free(reasons.at);
	return outcome;
}

void find_chain(const struct trace *trace, struct chain *chain)
{
	memset(chain, 0, sizeof(*chain));
	explain_call(trace, trace->calls, goal_of_call(trace->calls), true, chain);
}

void list_branches(const struct trace *trace, struct chain *chain)
{
	struct frame frame = {
		.function = ksym_at(whole_address(trace->calls->function)), .call = trace->calls,
	};
	struct branches list = filtered_path(&trace->calls->way_out, frame.function);

	memset(chain, 0, sizeof(*chain));
	add_link(chain, &frame, goal_of_call(trace->calls), true);
	chain->doubt = DOUBT_FILTER;
	chain->evidence = FROM_RECORDER;
	for (int i = 0; i < list.count; i++)
		add_to_path(chain, list.at[i]);
	free(list.at);
}
