// SPDX-License-Identifier: GPL-2.0
/* Following a function's code.  See walk.h. */
#include <fnmatch.h>
#include <string.h>

#include <linux/kernel.h>

#include "walk.h"

/* A byte's mark is the number of the last walk that had an instruction start there. */
#define MARK_INSIDE	0x80000000

#define MAX_PADDING	64

struct place {
	__u64 address;
	int depth;
};

struct walker {
	struct probe_image *image;
	struct probe_walk walk;
	__u32 number;
	DECLARE_PROBE_ARRAY(struct place, pending);
	struct probe_addresses ranges;	/* the starts of those that it has been in */
	bool in_chooser;
};

static __u32 *mark_of(const struct probe_image *image, __u64 address)
{
	struct probe_segment *segment = probe_image__segment(image, address);

	if (!segment->marks)
		segment->marks = probe_alloc(segment->size, sizeof(*segment->marks));
	return &segment->marks[address - segment->address];
}

bool probe_is_inside_op(const struct probe_image *image, __u64 address)
{
	return *mark_of(image, address) & MARK_INSIDE;
}

static bool was_reached(const struct walker *walker, __u64 address)
{
	return (*mark_of(walker->image, address) & ~MARK_INSIDE) == walker->number;
}

static void mark_op(struct walker *walker, __u64 address, int length)
{
	__u32 *marks = mark_of(walker->image, address);

	*marks = (*marks & MARK_INSIDE) | walker->number;
	for (int i = 1; i < length; i++)
		marks[i] |= MARK_INSIDE;
}

static bool has_address(const struct probe_addresses *list, __u64 address)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->at[i] == address)
			return true;
	}
	return false;
}

static void go_to(struct walker *walker, __u64 address, int depth)
{
	if (probe_image__is_code(walker->image, address) && !was_reached(walker, address))
		*probe_append(&walker->pending) = (struct place){ address, depth };
}

static void go_to_pad(void *walker, __u64 address)
{
	go_to(walker, address, PROBE_UNKNOWN_DEPTH);
}

/* After a panic that is recovered, Go goes on at a call of runtime.deferreturn(). */
static void go_to_recovery(struct walker *walker, const struct probe_range *range)
{
	const struct probe_image *image = walker->image;
	struct probe_op op = {};

	for (__u64 at = range->start; at < range->end && probe_decode(image, at, &op);
	     at += op.length) {
		size_t i = op.flow == PROBE_FLOW_CALL ?
			   probe_first_from(&image->symbols, op.destination) : image->symbols.count;

		if (i < image->symbols.count && image->symbols.at[i].address == op.destination &&
		    !strcmp(image->symbols.at[i].name, "runtime.deferreturn"))
			go_to_pad(walker, at);
	}
}

static const struct probe_range *enter_range(struct walker *walker, __u64 address)
{
	const struct probe_range *range = probe_image__range(walker->image, address);

	if (range && !has_address(&walker->ranges, range->start)) {
		*probe_append(&walker->ranges) = range->start;
		probe_for_landing_pads(walker->image, range, go_to_pad, walker);
		if (walker->image->go && !walker->in_chooser)
			go_to_recovery(walker, range);
	}
	return range;
}

const struct probe_slot *probe_stub_slot(const struct probe_image *image, __u64 address)
{
	struct probe_op op = {};
	__u64 slot = 0;

	/* A landing pad can come first, and arm64 takes three steps to load the slot. */
	for (int i = 0; i < (image->machine == EM_AARCH64 ? 5 : 2) &&
	     probe_decode(image, address, &op); i++, address += op.length) {
		slot = op.reference ?: slot;
		if (op.flow == PROBE_FLOW_INDIRECT)
			return slot ? probe_image__slot(image, slot) : NULL;
		if (op.flow != PROBE_FLOW_NEXT || op.length != 4)
			break;
	}
	return NULL;
}

static bool never_returns(const struct probe_image *image, const struct probe_op *call)
{
	static const char * const patterns[] = {
		"abort", "exit", "_[eE]xit", "*longjmp", "__longjmp_chk", "__stack_chk_fail",
		"__assert_fail", "__cxa_throw", "_Unwind_Resume", "pthread_exit",
	};
	const struct probe_slot *slot = call->destination ?
		probe_stub_slot(image, call->destination) :
		probe_image__slot(image, call->reference);

	for (size_t i = 0; slot && slot->name && i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], slot->name, 0))
			return true;
	}
	return false;
}

/* A compiler puts code after a call that never returns, but assembly can put data there. */
static bool returns_to(const struct walker *walker, const struct probe_range *range,
		       const struct probe_op *call, __u64 next)
{
	const struct probe_image *image = walker->image;
	size_t label = probe_first_from(&image->data, next);

	return range && (next < range->end || range->runs_on) && !never_returns(image, call) &&
	       !(label < image->data.count && image->data.at[label] == next) &&
	       !has_address(&walker->walk.references, next);
}

/* Assembly can run on, through padding, into the next function.  Returns that, or 0. */
static __u64 next_function(const struct probe_image *image, __u64 end)
{
	struct probe_op op = {};

	for (__u64 at = end; at < end + MAX_PADDING; at += op.length) {
		const struct probe_range *range = probe_image__range(image, at);

		if (range)
			return range->start == at ? at : 0;
		if (!probe_decode(image, at, &op) || op.flow != PROBE_FLOW_NOP)
			break;
	}
	return 0;
}

static void land(struct walker *walker, __u64 address, int depth)
{
	if (!probe_image__is_code(walker->image, address))
		return;

	*probe_append(&walker->walk.landings) = address;
	go_to(walker, address, depth);
}

/* Another file can take the place of a symbol, so the jump is still checked as it runs. */
static void follow_slot(struct walker *walker, const struct probe_slot *slot, int depth)
{
	struct probe_addresses choices = {};

	if (slot->ifunc && !walker->in_chooser)
		choices = probe_find_choices(walker->image, slot->value);
	else if (!slot->ifunc && probe_image__range(walker->image, slot->value))
		land(walker, slot->value, depth);

	for (size_t i = 0; i < choices.count; i++)
		land(walker, choices.at[i], depth);
	free(choices.at);
}

/* Notes a branch.  Returns whether the instruction after it is to be walked. */
static bool follow(struct walker *walker, const struct probe_range *range, struct place place,
		   const struct probe_op *op)
{
	struct probe_branch *branch = probe_append(&walker->walk.branches);
	const struct probe_slot *slot;

	*branch = (struct probe_branch){
		.address = place.address, .flow = op->flow, .destination = op->destination,
		.depth = place.depth, .slot = op->operand.in_file ? op->reference : 0,
	};

	/* A call into the middle of its own function is a trick, such as a retpoline. */
	if (op->flow == PROBE_FLOW_CALL && range && op->destination > range->start &&
	    op->destination < range->end) {
		go_to(walker, op->destination, PROBE_UNKNOWN_DEPTH);
	} else if (op->flow == PROBE_FLOW_CALL) {
		if (returns_to(walker, range, op, place.address + op->length))
			branch->next = place.address + op->length;
	} else if (op->destination) {
		go_to(walker, op->destination, place.depth);
	} else if (op->flow == PROBE_FLOW_INDIRECT && branch->slot) {
		slot = probe_image__slot(walker->image, branch->slot);
		if (slot)
			follow_slot(walker, slot, place.depth);
	}
	return op->flow == PROBE_FLOW_IF || branch->next;
}

static void walk_run(struct walker *walker, struct place place)
{
	const struct probe_range *range = enter_range(walker, place.address);
	struct probe_op op = {};
	bool after_call = false;

	while (probe_decode(walker->image, place.address, &op) &&
	       !was_reached(walker, place.address)) {
		__u64 next;

		mark_op(walker, place.address, op.length);
		if (probe_image__segment(walker->image, op.reference) && op.reference)
			*probe_append(&walker->walk.references) = op.reference;
		if (op.flow > PROBE_FLOW_NOP && !follow(walker, range, place, &op))
			return;

		if (op.flow != PROBE_FLOW_NOP)
			after_call = op.flow == PROBE_FLOW_CALL;
		if (op.pushed == PROBE_UNKNOWN_DEPTH || place.depth == PROBE_UNKNOWN_DEPTH)
			place.depth = PROBE_UNKNOWN_DEPTH;
		else
			place.depth += op.pushed;
		place.address += op.length;
		if (!range || place.address < range->end)
			continue;

		next = after_call && !range->runs_on ? 0 : next_function(walker->image,
									 place.address);
		if (next) {
			*probe_append(&walker->walk.branches) = (struct probe_branch){
				.address = place.address - op.length, .destination = next,
			};
			go_to(walker, next, place.depth);
		}
		return;
	}
}

/*
 * The code that loads a table's address can be far from the jump, and one table can lead to
 * the code that loads another.  So try each address that the walk has seen loaded.
 */
static void follow_tables(struct walker *walker)
{
	const struct probe_range *range, *last = NULL;
	struct probe_addresses targets = {};
	bool landed = false;

	for (size_t i = 0; i < walker->walk.branches.count; i++) {
		struct probe_branch *jump = &walker->walk.branches.at[i];

		if (jump->flow != PROBE_FLOW_INDIRECT || jump->slot)
			continue;

		range = probe_image__range(walker->image, jump->address);
		if (range && range != last) {
			free(targets.at);
			targets = probe_read_tables(walker->image, range, &walker->walk.references);
			last = range;
			landed = false;
			for (size_t j = 0; j < targets.count; j++)
				go_to(walker, targets.at[j], jump->depth);
		}

		/* With its frame still on the stack, a function makes no tail call. */
		jump->stays = range && targets.count && jump->depth > 0;
		for (size_t j = 0; range && !jump->stays && !landed && j < targets.count; j++)
			*probe_append(&walker->walk.landings) = targets.at[j];
		landed |= !jump->stays;
	}
	free(targets.at);
}

static struct probe_walk walk_from(struct probe_image *image, __u64 entry, bool in_chooser)
{
	struct walker walker = {
		.image = image, .number = ++image->walks, .in_chooser = in_chooser,
	};

	go_to(&walker, entry, 0);
	while (walker.pending.count) {
		while (walker.pending.count)
			walk_run(&walker, walker.pending.at[--walker.pending.count]);
		probe_sort(&walker.walk.branches, probe_by_address);
		follow_tables(&walker);

		/* A place that does not decode would be tried for ever. */
		for (size_t i = walker.pending.count; i--;) {
			struct probe_op op = {};

			if (!probe_decode(image, walker.pending.at[i].address, &op))
				walker.pending.at[i] = walker.pending.at[--walker.pending.count];
		}
	}

	for (size_t i = 0; i < walker.walk.branches.count; i++) {
		const struct probe_branch *branch = &walker.walk.branches.at[i];

		walker.walk.escapes |= branch->flow == PROBE_FLOW_INDIRECT && !branch->stays;
	}
	free(walker.pending.at);
	free(walker.ranges.at);
	return walker.walk;
}

struct probe_walk probe_walk(struct probe_image *image, __u64 entry)
{
	return walk_from(image, entry, false);
}

void probe_walk__free(struct probe_walk *walk)
{
	free(walk->branches.at);
	free(walk->landings.at);
	free(walk->references.at);
}

static bool add_choice(const struct probe_image *image, struct probe_addresses *choices,
		       __u64 address)
{
	const struct probe_range *range = probe_image__range(image, address);

	if (!range || range->start != address)
		return false;
	if (!has_address(choices, address))
		*probe_append(choices) = address;
	return true;
}

static void add_choices(struct probe_image *image, struct probe_addresses *choices, __u64 chooser,
			bool in_callee)
{
	struct probe_walk walk = walk_from(image, chooser, true);

	for (size_t i = 0; i < walk.references.count; i++) {
		__u64 at = walk.references.at[i];

		if (add_choice(image, choices, at))
			continue;

		/* An array of functions; but the next slot of the GOT is another's. */
		while (add_choice(image, choices, probe_image__pointer(image, at)) &&
		       !(probe_image__slot(image, at) && probe_image__slot(image, at)->name))
			at += image->word;
	}

	/* Without optimisation, it may leave the choice to a helper. */
	for (size_t i = 0; !in_callee && !choices->count && i < walk.branches.count; i++) {
		if (walk.branches.at[i].flow == PROBE_FLOW_CALL)
			add_choices(image, choices, walk.branches.at[i].destination, true);
	}
	probe_walk__free(&walk);
}

struct probe_addresses probe_find_choices(struct probe_image *image, __u64 chooser)
{
	struct probe_addresses choices = {};

	add_choices(image, &choices, chooser, false);
	return choices;
}
