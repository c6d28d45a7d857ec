// SPDX-License-Identifier: GPL-2.0
/* The ways through a function.  See search.h. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lib/hazards.h"
#include "why/search.h"
#include "why/watch.h"

#define NR_BUCKETS	1024
#define MAX_STEPS	8192	/* without a choice */
#define FTRACE_CALL	5

enum progress { GOES_ON, DROPPED, AT_CHOICE, RETURNS, LOST };

static bool (*has_probe)(const struct ksym *function);

void set_probe_test(bool (*test)(const struct ksym *function))
{
	has_probe = test;
}

static const struct stretch *stretch_of(const struct search *search, const struct state *state)
{
	return &search->frame->stretches[state->stretch];
}

static void begin_stretch(const struct search *search, struct state *state, int number)
{
	state->stretch = number;
	state->choice = stretch_of(search, state)->path.whole ? 0 : -1;
}

static bool has_made_all_choices(const struct search *search, const struct state *state)
{
	int count = stretch_of(search, state)->path.choices.count;

	return !count || state->choice == count;
}

static void call_callee(const struct search *search, struct state *state, __u64 address)
{
	const struct stretch *stretch = stretch_of(search, state);
	const struct call *call = stretch->callee;
	struct value result = value_of(outline_of(call->result, call->result_type), FROM_CALLEE);
	struct machine *machine = &state->machine;
	struct value passed = machine->registers[argument_registers[MAX(stretch->passes_on, 0)]];

	result.where = address;
	result.stretch = state->stretch;
	machine_call(machine, result, &search->locals);
	if (stretch->passes_on >= 0)
		machine->registers[RAX] = passed;
	if (call->flags & CALL_REPEATED) {
		result = machine->registers[RAX];
		machine_forget_counts(machine);
		machine->registers[RAX] = result;
	}
	begin_stretch(search, state, state->stretch + 1);
}

static void call_unseen(const struct search *search, struct state *state, __u64 address,
			const struct ksym *function)
{
	struct value result = { .origin = FROM_UNSEEN,
				.where = address,
				.stretch = state->stretch };
	const struct frame *frame = search->frame;
	struct value passed = {};

	for (int i = 0; function && i < frame->nr_stretches; i++) {
		const struct stretch *stretch = &frame->stretches[i];

		if (stretch->passes_on >= 0 && stretch->callee->function == (__u32)function->start)
			passed = state->machine.registers[argument_registers[stretch->passes_on]];
	}
	machine_call(&state->machine, result, &search->locals);
	if (passed.shape)
		state->machine.registers[RAX] = passed;
}

/* Or a tail call, if @return_address is 0. */
static bool make_call(const struct search *search, struct state *state, __u64 destination,
		      __u64 return_address)
{
	const struct ksym *function = function_entered_at(destination);
	const struct call *next = search->without_evidence ? NULL :
							     stretch_of(search, state)->callee;
	bool probed = function && has_probe(function);

	if (function && never_returns(function))
		return false;
	/* This is how inline assembly calls C without the loss of a register. */
	if (function && return_address && !fnmatch("*_thunk", function->name, 0))
		return true;

	if (next && (next->flags & CALL_BY_JUMP ? !return_address :
						  next->return_address == (__u32)return_address) &&
	    (!probed || next->function == (__u32)function->start) &&
	    has_made_all_choices(search, state))
		call_callee(search, state, state->address);
	else if (!probed || search->without_evidence || search->lenient)
		call_unseen(search, state, state->address, function);
	else
		return false;
	return true;
}

static enum progress jump(const struct search *search, struct state *state, __u64 destination)
{
	if (is_in(destination, search->frame->function)) {
		state->address = destination;
		return GOES_ON;
	}
	return is_return_thunk(destination) || make_call(search, state, destination, 0) ? RETURNS :
											  DROPPED;
}

/* With no frame on the stack, it can be either a switch or a tail call. */
static bool is_switch(const struct search *search, const struct state *state)
{
	const struct branches *choices = &stretch_of(search, state)->path.choices;

	for (int i = 0; i < choices->count; i++) {
		if (choices->at[i].from == (__u32)state->address)
			return true;
	}
	return state->machine.registers[RSP].number;
}

static bool tells_something(struct value value)
{
	return value.shape || value.origin;
}

static enum progress step(const struct search *search, struct state *state,
			  const struct instruction *insn)
{
	const struct stretch *stretch = stretch_of(search, state);
	struct value source, target;

	switch (insn->op) {
	case OP_JUMP_IF:
		return AT_CHOICE;
	case OP_JUMP:
		if (!insn->destination && is_switch(search, state))
			return AT_CHOICE;
		return jump(search, state, insn->destination);
	case OP_RETURN:
		return RETURNS;
	case OP_CALL:
		if (!make_call(search, state, insn->destination, state->address + insn->length))
			return DROPPED;
		break;
	case OP_TRAP:
		/* A warning goes on, and its handler is then among the other calls. */
		if (search->without_evidence || insn->length == 1 ||
		    stretch->others == stretch->end_of_others)
			return DROPPED;
		break;
	case OP_MOVE_IF:
		source = machine_read(&state->machine, &insn->source);
		target = machine_read(&state->machine, &insn->target);
		if (tells_something(source) || tells_something(target))
			return AT_CHOICE;
		fallthrough;
	default:
		machine_step(&state->machine, insn, state->address, false);
	}

	state->address += insn->length;
	return GOES_ON;
}

static enum progress advance(const struct search *search, struct state *state)
{
	enum progress progress = GOES_ON;

	for (int i = 0; i < MAX_STEPS && progress == GOES_ON; i++) {
		const struct instruction *insn = instruction_at(state->address);

		if (state->address == search->barred)
			return DROPPED;
		progress = insn ? step(search, state, insn) : LOST;

		/* A call that is not known never to return can be a function's last instruction. */
		if (progress == GOES_ON && insn->op == OP_CALL &&
		    !is_in(state->address, search->frame->function))
			return DROPPED;
	}
	return progress == GOES_ON ? DROPPED : progress;
}

/* Leaves only the value of the goal. */
static bool finish(const struct search *search, struct state *state)
{
	const struct goal *goal = &search->goal;
	struct value result = state->machine.registers[RAX], value = result;

	if (goal->error)
		value = machine_load(&state->machine, goal->argument, goal->offset, sizeof(int));
	if (!search->without_evidence &&
	    (stretch_of(search, state)->callee || !has_made_all_choices(search, state) ||
	     !can_be(result, goal->result) ||
	     (goal->error && !can_be(value, (struct outline){ -goal->error, sizeof(int) }))))
		return false;

	memset(state, 0, sizeof(*state));
	state->machine.registers[RAX] = value;
	return true;
}

static __u64 hash_of(const struct state *state)
{
	__u64 words[sizeof(*state) / sizeof(__u64)], hash = 0;

	memcpy(words, state, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash + words[i]) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static struct node *node_for(struct search *search, const struct state *state, enum node_kind kind)
{
	__u64 hash = hash_of(state);
	struct node **bucket = &search->buckets[hash % NR_BUCKETS], *node = *bucket;

	while (node && (node->hash != hash || node->kind != kind ||
			memcmp(&node->state, state, sizeof(*state))))
		node = node->next_in_bucket;
	if (node)
		return node;

	node = xalloc(1, sizeof(*node));
	*node = (struct node){
		.state = *state, .kind = kind, .next_in_bucket = *bucket, .hash = hash
	};
	*bucket = node;
	search->nodes = grow(search->nodes, search->nr_nodes, sizeof(node));
	search->pending = grow(search->pending, search->nr_nodes, sizeof(node));
	search->nodes[search->nr_nodes++] = node;
	search->pending[search->nr_pending++] = node;
	return node;
}

static void follow(struct search *search, struct state *state, enum progress progress,
		   struct edge edge)
{
	struct node *node;

	progress = progress == GOES_ON ? advance(search, state) : progress;
	if (progress == DROPPED || (progress == RETURNS && !finish(search, state)))
		return;
	if (progress == LOST)
		memset(state, 0, sizeof(*state));
	if (search->without_evidence)
		machine_forget_origins(&state->machine, search->tested);

	node = node_for(search, state, progress == AT_CHOICE ? NODE_CHOICE :
				       progress == RETURNS ? NODE_END : NODE_LOST);
	node->edges = grow(node->edges, node->nr_edges, sizeof(edge));
	node->edges[node->nr_edges++] = edge;
}

static void go_one_way(struct search *search, struct state state, struct edge edge, __u64 next)
{
	const struct instruction *insn = instruction_at(state.address);
	enum progress progress = GOES_ON;

	if (insn->op != OP_JUMP)
		machine_assume(&state.machine, insn->condition, edge.holds);
	if (insn->op == OP_MOVE_IF)
		machine_step(&state.machine, insn, state.address, edge.holds);
	if (insn->op != OP_MOVE_IF && edge.holds)
		progress = jump(search, &state, next);
	else
		state.address = next;
	follow(search, &state, progress, edge);
}

static __u64 next_address(const struct instruction *insn, __u64 address, bool holds)
{
	return holds && insn->op == OP_JUMP_IF ? insn->destination : address + insn->length;
}

/* Before the stretch's path has begun, it can begin wherever its first choice is made. */
static void choose(struct search *search, struct node *node, bool holds)
{
	struct state state = node->state;
	const struct instruction *insn = instruction_at(state.address);
	const struct branches *choices = &stretch_of(search, &state)->path.choices;
	__u64 next = next_address(insn, state.address, holds);
	struct edge edge = { node, holds };
	int at = MAX(state.choice, 0);

	if (search->without_evidence || insn->op == OP_MOVE_IF || state.choice < 0) {
		if (insn->op == OP_JUMP)
			follow(search, &(struct state){}, LOST, edge);
		else
			go_one_way(search, state, edge, next);
	}
	if (search->without_evidence || at == choices->count ||
	    choices->at[at].from != (__u32)state.address ||
	    (insn->op != OP_JUMP && choices->at[at].to != (__u32)next))
		return;

	state.choice = at + 1;
	go_one_way(search, state, edge,
		   insn->op == OP_JUMP ? whole_address(choices->at[at].to) : next);
}

static void expand(struct search *search, struct node *node)
{
	const struct state *state = &node->state;
	const struct instruction *insn = instruction_at(state->address);
	int known = insn->op == OP_JUMP ? 1 : machine_condition(&state->machine, insn->condition);

	/* The true way must not be lost for a guess, but an imagined one may. */
	if (insn->op != OP_JUMP && !search->without_evidence &&
	    machine_tested(&state->machine).doubtful)
		known = -1;

	for (int holds = 1; holds >= 0; holds--) {
		if (known == !holds)
			continue;
		if (!search->without_evidence &&
		    watch_rules_out(search->frame, state->address, holds))
			search->watched = true;
		else
			choose(search, node, holds);
	}
}

static struct locals find_locals(const struct ksym *function)
{
	const struct instruction *insn;
	struct locals locals = {};

	for (__u64 at = function->start, end = end_of_function(function); at < end;
	     at += insn->length) {
		insn = instruction_at(at);
		if (insn->op != OP_ADDRESS || insn->source.type != MEMORY ||
		    (insn->source.reg != RSP && insn->source.reg != RBP))
			continue;
		locals.at = grow(locals.at, locals.count, sizeof(*locals.at));
		locals.at[locals.count++] = insn->source;
	}
	return locals;
}

void start_at_entry(struct search *search)
{
	const struct frame *frame = search->frame;
	struct state state = { .address = frame->function->start };
	const struct instruction *first = instruction_at(state.address);

	search->buckets = xalloc(NR_BUCKETS, sizeof(*search->buckets));
	search->locals = find_locals(frame->function);
	machine_start(&state.machine, frame->unseen ? NULL : frame->call->arguments);
	begin_stretch(search, &state, 0);

	/* Pass over the probe, and a landing pad before it. */
	if (first && !frame->unseen)
		state.address += FTRACE_CALL + (first->length < FTRACE_CALL ? first->length : 0);
	follow(search, &state, GOES_ON, (struct edge){});
}

void start_with_other_way(struct search *search, const struct search *of, const struct node *node,
			  bool holds)
{
	struct state state = node->state;

	search->frame = of->frame;
	search->goal = of->goal;
	search->locals = of->locals;
	search->without_evidence = true;
	search->buckets = xalloc(NR_BUCKETS, sizeof(*search->buckets));

	search->tested = machine_tested(&state.machine);
	machine_forget_tested(&state.machine);
	go_one_way(search, state, (struct edge){ .holds = !holds },
		   next_address(instruction_at(state.address), state.address, !holds));
}

struct node *next_ending(struct search *search, int limit)
{
	while (search->nr_pending) {
		struct node *node = search->pending[--search->nr_pending];

		if (node->kind != NODE_CHOICE)
			return node;
		if (search->nr_nodes < limit) {
			expand(search, node);
			continue;
		}

		search->nr_pending = 0;
		node->kind = NODE_LOST;
		return node;
	}
	return NULL;
}

void free_search(struct search *search)
{
	for (int i = 0; i < search->nr_nodes; i++) {
		free(search->nodes[i]->edges);
		free(search->nodes[i]);
	}
	free(search->nodes);
	free(search->pending);
	free(search->buckets);
	if (!search->without_evidence)
		free(search->locals.at);
}
