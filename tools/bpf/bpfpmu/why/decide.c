// SPDX-License-Identifier: GPL-2.0
/*
 * What has made one call return as it did.  See decide.h.
 *
 * An errno that came from a callee or an argument was decided there.  For one of the function's
 * own, the line of the instruction that loads it will not do: compilers merge the exits that
 * return the same errno, or load it before the test.  Nor will the last condition, which is often
 * in the cleanup.  The one that decided is the last whose other way could have succeeded.
 * If that tested the result of a callee, the cause lies in there.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "why/decide.h"
#include "why/watch.h"

#define MAX_NODES		20000
#define MAX_DETOUR_NODES	4000

/* For one call.  Each takes time to add, and the next failure may be close. */
#define MAX_NEW_WATCHES		12

struct inquiry {
	struct search search;
	struct reasons reasons;
	int error;

	struct node **endings;
	int nr_endings;
	__u64 *suspects;	/* the conditions behind the reasons */
	int nr_suspects;
};

int error_of_goal(const struct goal *goal)
{
	return goal->error ?: error_in(goal->result);
}

static void add_reason(struct inquiry *inquiry, struct reason reason)
{
	struct reasons *reasons = &inquiry->reasons;

	for (struct reason *old = reasons->at; old < reasons->at + reasons->count; old++) {
		if (old->kind != reason.kind || old->stretch != reason.stretch ||
		    (old->address != reason.address && reason.kind != BY_CALLEE) ||
		    old->goal.argument != reason.goal.argument ||
		    old->goal.error != reason.goal.error)
			continue;

		/* A tail call leaves no return address that would tell which it was. */
		old->address = old->address == reason.address ? old->address : 0;
		old->tested = old->tested == reason.tested ? old->tested : 0;
		return;
	}
	reasons->at = grow(reasons->at, reasons->count, sizeof(reason));
	reasons->at[reasons->count++] = reason;
}

static struct outline result_of_callee(const struct inquiry *inquiry, struct value value)
{
	const struct call *call = inquiry->search.frame->stretches[value.stretch].callee;

	return outline_of(call->result, call->result_type);
}

/* An errno, NULL, true or false, and not a length or an object. */
static bool is_verdict_of_callee(const struct inquiry *inquiry, struct value value)
{
	return value.origin == FROM_CALLEE &&
	       value_of(result_of_callee(inquiry, value), FROM_CALLEE).shape == EXACT;
}

static struct reason by_callee(const struct inquiry *inquiry, struct value value, __u64 tested)
{
	return (struct reason){
		BY_CALLEE, value.where, value.stretch,
		{ .result = result_of_callee(inquiry, value) }, tested,
	};
}

/* As in "if (err) return err;" or "if (IS_ERR(p)) return p;", when the callee has succeeded. */
static bool found_success(const struct machine *machine, int condition, bool holds)
{
	struct value tested = machine_tested(machine);

	if ((tested.origin != FROM_CALLEE && tested.origin != FROM_UNSEEN) ||
	    error_in_value(tested))
		return false;
	if (machine->flags.size == sizeof(int) && !machine->flags.right.number)
		return condition_holds(condition, FLAG_ZERO) == holds &&
		       (tested.origin == FROM_UNSEEN || (tested.shape == EXACT && !tested.number));

	return machine->flags.size == sizeof(long) && machine->flags.right.number <= -MAX_ERRNO &&
	       condition_holds(condition, FLAG_CARRY) == holds;
}

static bool is_the_goal(const struct goal *goal, struct value value)
{
	struct outline wanted = goal->error ? (struct outline){ -goal->error, 4 } : goal->result;

	value.doubtful = false;
	return value.shape == EXACT && value.size >= wanted.size && can_be(value, wanted);
}

enum answer { NO, YES, NO_TELLING };

/* Could the way that @edge did not go have ended with another value than @made? */
static enum answer matters(const struct inquiry *inquiry, struct edge edge, struct value made)
{
	const struct machine *machine = &edge.from->state.machine;
	const struct instruction *insn = instruction_at(edge.from->state.address);
	bool has_error = inquiry->error && made.where && machine_has(machine, made), succeeded;
	struct value tested = machine_tested(machine);
	struct search detour = {};
	enum answer answer = NO;
	const struct node *end;

	if (insn->op == OP_JUMP)
		return YES;
	if (tested.origin == FROM_CONSTANT &&
	    machine_condition(machine, insn->condition) == edge.holds)
		return NO;

	/* A retry is no way out of an error, and neither is another error. */
	succeeded = inquiry->error && found_success(machine, insn->condition, edge.holds);
	detour.barred = has_error ? whole_address(made.where) : 0;
	start_with_other_way(&detour, &inquiry->search, edge.from, edge.holds);
	while (answer == NO && (end = next_ending(&detour, MAX_DETOUR_NODES))) {
		struct value value = end->state.machine.registers[RAX];

		if (end->kind == NODE_LOST)
			answer = detour.nr_nodes < MAX_DETOUR_NODES ? YES : NO_TELLING;
		else if (!is_the_goal(&detour.goal, value) &&
			 !(inquiry->error && error_in_value(value)) &&
			 !(succeeded && is_same_origin(value, tested)))
			answer = YES;
	}
	free_search(&detour);
	return answer;
}

/* The exception table can send a fault straight to an exit, with no condition at all. */
static bool may_have_faulted(const struct inquiry *inquiry)
{
	const struct frame *frame = inquiry->search.frame;

	for (int i = 0; inquiry->error == EFAULT && i < frame->nr_stretches; i++) {
		const struct stretch *stretch = &frame->stretches[i];

		for (const struct entrance *entry = stretch->others;
		     !stretch->path.whole && entry < stretch->end_of_others; entry++) {
			const char *name = ksym_at(whole_address(entry->call->function))->name;

			if (strstr(name, "fault") || strstr(name, "exception"))
				return true;
		}
	}
	return false;
}

static void blame(struct inquiry *inquiry, struct edge edge)
{
	const struct state *state = &edge.from->state;
	const struct instruction *insn = instruction_at(state->address);
	struct value tested = machine_tested(&state->machine);
	__u64 address = state->address;

	/* A conditional move has the line of the assignment. */
	if (insn->op == OP_MOVE_IF && state->machine.flags.size)
		address = whole_address(state->machine.flags.where);

	if (insn->op != OP_JUMP && is_verdict_of_callee(inquiry, tested) &&
	    machine_condition(&state->machine, insn->condition) >= 0)
		add_reason(inquiry, by_callee(inquiry, tested, address));
	else if (tested.origin != FROM_UNSEEN && may_have_faulted(inquiry))
		add_reason(inquiry, (struct reason){ .kind = BY_UNKNOWN });
	else
		add_reason(inquiry, (struct reason){ .kind = BY_CONDITION, .address = address });

	if (insn->op == OP_JUMP)
		return;
	inquiry->suspects = grow(inquiry->suspects, inquiry->nr_suspects, sizeof(address));
	inquiry->suspects[inquiry->nr_suspects++] = state->address;
}

/* No condition has mattered since the function began, or since a callee gave it @made. */
static struct reason unconditional(const struct inquiry *inquiry, struct value made)
{
	if (is_verdict_of_callee(inquiry, made))
		return by_callee(inquiry, made, 0);
	if (inquiry->error && made.origin == FROM_CONSTANT && made.where)
		return (struct reason){ .kind = BY_CONDITION,
					.address = whole_address(made.where) };
	return (struct reason){ .kind = BY_DATA };
}

static void look_back(struct inquiry *inquiry, struct node *end)
{
	struct node **queue = xalloc(inquiry->search.nr_nodes, sizeof(*queue));
	struct value made = end->state.machine.registers[RAX];
	bool from_call = made.origin == FROM_CALLEE || made.origin == FROM_UNSEEN;
	int count = 0;

	for (queue[count++] = end; count;) {
		const struct node *node = queue[--count];

		for (struct edge *edge = node->edges; edge < node->edges + node->nr_edges; edge++) {
			if (!edge->from ||
			    (from_call && !machine_has(&edge->from->state.machine, made))) {
				add_reason(inquiry, unconditional(inquiry, made));
				continue;
			}

			switch (matters(inquiry, *edge, made)) {
			case YES:
				blame(inquiry, *edge);
				break;
			case NO_TELLING:
				add_reason(inquiry, (struct reason){ .kind = BY_UNKNOWN });
				break;
			case NO:
				if (edge->from->mark != end)
					queue[count++] = edge->from;
				edge->from->mark = end;
			}
		}
	}
	free(queue);
}

static void explain_ending(struct inquiry *inquiry, struct node *end)
{
	struct value value = end->state.machine.registers[RAX];
	struct reason reason = { BY_DATA, 0, 0, {}, 0 };
	int error = inquiry->error;

	if (end->kind == NODE_LOST) {
		reason.kind = BY_UNKNOWN;
	} else if (value.origin == FROM_CONDITION) {
		reason = (struct reason){ .kind = BY_CONDITION,
					  .address = whole_address(value.where) };
	} else if (error && value.origin == FROM_CALLEE &&
		   error_in(result_of_callee(inquiry, value))) {
		reason = by_callee(inquiry, value, 0);
	} else if (error && value.origin == FROM_ARGUMENT) {
		reason = (struct reason){ .kind = BY_ARGUMENT, .goal.argument = value.base };
	} else if (error && value.origin == FROM_UNSEEN) {
		reason = (struct reason){ BY_UNSEEN, value.where, value.stretch,
					  { .result = { -error, sizeof(int) } }, 0 };
	} else if (error && value.origin >= FROM_CALLEE_WRITE) {
		reason = (struct reason){ BY_UNSEEN, value.where, value.stretch,
					  { {}, error, value.base, value.number }, 0 };
		if (value.origin == FROM_CALLEE_WRITE) {
			reason.kind = BY_CALLEE;
			reason.goal.result = result_of_callee(inquiry, value);
		}
	} else if (value.shape == EXACT) {
		return look_back(inquiry, end);
	}
	add_reason(inquiry, reason);
}

struct fork {
	__u64 address;
	int outcomes;		/* a bit for each that some way to an ending has */
};

/* Those nearest to an ending come first. */
static struct fork *find_forks(struct inquiry *inquiry, int *nr_forks)
{
	struct node **queue = xalloc(inquiry->search.nr_nodes, sizeof(*queue));
	struct fork *forks = NULL;
	int count = inquiry->nr_endings, at;

	memcpy(queue, inquiry->endings, count * sizeof(*queue));
	for (int i = 0; i < count; i++) {
		for (int j = 0; j < queue[i]->nr_edges; j++) {
			struct edge edge = queue[i]->edges[j];

			if (!edge.from || edge.from->kind != NODE_CHOICE)
				continue;
			if (edge.from->mark != inquiry)
				queue[count++] = edge.from;
			edge.from->mark = inquiry;

			for (at = 0;
			     at < *nr_forks && forks[at].address != edge.from->state.address;)
				at++;
			if (at == *nr_forks) {
				forks = grow(forks, (*nr_forks)++, sizeof(*forks));
				forks[at] = (struct fork){ .address = edge.from->state.address };
			}
			forks[at].outcomes |= 1 << edge.holds;
		}
	}
	free(queue);
	return forks;
}

/* A suspect that does not go its way the next time is cleared.  Other reasons need other forks. */
static void add_watches(struct inquiry *inquiry)
{
	int added = 0, wanted = 0, nr_forks = 0;
	struct fork *forks = find_forks(inquiry, &nr_forks);

	for (int i = 0; i < inquiry->nr_suspects && added < 2 * MAX_NEW_WATCHES; i++)
		added += add_watch(inquiry->suspects[i]);

	for (int i = 0; i < inquiry->reasons.count; i++)
		wanted += 2 * (inquiry->reasons.at[i].kind != BY_CONDITION);
	if (!added || wanted > MAX_NEW_WATCHES)
		wanted = MAX_NEW_WATCHES;
	for (int i = 0; i < nr_forks && wanted; i++)
		wanted -= forks[i].outcomes == 3 && add_watch(forks[i].address);
	free(forks);
}

static void run_search(struct inquiry *inquiry, struct search search)
{
	struct node *end;

	inquiry->search = search;
	start_at_entry(&inquiry->search);
	while ((end = next_ending(&inquiry->search, MAX_NODES))) {
		inquiry->endings = grow(inquiry->endings, inquiry->nr_endings, sizeof(end));
		inquiry->endings[inquiry->nr_endings++] = end;
	}
}

struct reasons find_reasons(const struct frame *frame, struct goal goal)
{
	struct inquiry inquiry = { .error = error_of_goal(&goal) };

	if (frame->call->flags & CALL_PARTIAL)
		return inquiry.reasons;

	run_search(&inquiry, (struct search){ .frame = frame, .goal = goal });
	if (!inquiry.nr_endings) {
		free_search(&inquiry.search);
		run_search(&inquiry,
			   (struct search){ .frame = frame, .goal = goal, .lenient = true });
	}

	for (int i = 0; i < inquiry.nr_endings; i++)
		explain_ending(&inquiry, inquiry.endings[i]);
	for (struct reason *reason = inquiry.reasons.at;
	     reason < inquiry.reasons.at + inquiry.reasons.count; reason++)
		reason->address |= reason->address ? HIGH_HALF : 0;
	if (inquiry.reasons.count > 1 ||
	    (inquiry.reasons.count && inquiry.reasons.at->kind == BY_UNKNOWN))
		add_watches(&inquiry);

	inquiry.reasons.watched = inquiry.search.watched;
	free_search(&inquiry.search);
	free(inquiry.endings);
	free(inquiry.suspects);
	return inquiry.reasons;
}
