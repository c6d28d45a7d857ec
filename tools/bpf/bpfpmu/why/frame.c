// SPDX-License-Identifier: GPL-2.0
/* All that a trace says of one call.  See frame.h. */
#include <stdlib.h>
#include <sys/param.h>

#include "why/frame.h"

static bool is_own(const struct frame *frame, const struct call *call)
{
	if (call->flags & CALL_BY_JUMP)
		return !frame->unseen;
	return is_in(whole_address(call->return_address) - 1, frame->function);
}

/* @first and @end are in the record. */
static void divide(struct frame *frame, const struct entrance *entry, const struct entrance *last,
		   int first, int end)
{
	__u64 start = frame->function->start;
	int slack = ENTRY_SIZE;

	for (struct stretch *stretch = NULL; !stretch || stretch->callee; entry++) {
		frame->stretches = grow(frame->stretches, frame->nr_stretches, sizeof(*stretch));
		stretch = &frame->stretches[frame->nr_stretches++];
		*stretch = (struct stretch){ .others = entry, .first = first, .passes_on = -1 };

		while (entry < last && !is_own(frame, entry->call))
			entry++;
		stretch->end_of_others = entry;
		stretch->callee = entry < last ? entry->call : NULL;
		stretch->end = MAX(first, entry < last ? MIN(entry->position, end) : end);
		stretch->path = find_path(frame->record.at + first, frame->record.at + stretch->end,
					  frame->function, start, slack);

		first = stretch->end;
		start = stretch->callee ? whole_address(stretch->callee->return_address) : 0;
		slack = 0;
	}
}

struct frame frame_of_call(const struct trace *trace, const struct call *call)
{
	const struct call *end = trace->calls + trace->failure.nr_calls;
	int number = trace->failure.first + (call - trace->calls), count = 0, slack = ENTRY_SIZE;
	__u64 start = whole_address(call->function);
	struct frame frame = {
		.trace = trace, .function = ksym_at(start), .call = call,
		.entries = xalloc(end - call, sizeof(*frame.entries)),
	};

	for (const struct call *callee = call + 1; callee < end; callee++) {
		if (callee->caller != number)
			continue;

		join_way(&frame.record, &callee->way_in, start, slack,
			 whole_address(callee->function));
		frame.entries[count++] = (struct entrance){ callee, frame.record.count };
		start = whole_address(callee->return_address);
		slack = 0;
	}
	join_way(&frame.record, &call->way_out, start, slack, 0);

	divide(&frame, frame.entries, frame.entries + count, 0, frame.record.count);
	return frame;
}

/* Only the record has the target of an indirect call. */
static const struct ksym *find_unseen(const struct frame *caller, const struct stretch *stretch,
				      __u64 address)
{
	const struct ksym *function = function_entered_at(instruction_at(address)->destination);

	for (int i = stretch->end - 1; !function && i >= stretch->first; i--) {
		if (caller->record.at[i].from == (__u32)address)
			return function_entered_at(whole_address(caller->record.at[i].to));
	}
	return function;
}

struct frame frame_of_unseen(const struct frame *caller, int number, __u64 address)
{
	const struct stretch *stretch = &caller->stretches[number];
	const struct instruction *insn = instruction_at(address);
	const struct branch *record = caller->record.at;
	struct frame frame = {
		.trace = caller->trace, .function = find_unseen(caller, stretch, address),
		.call = caller->call, .unseen = true, .record = caller->record,
	};
	int end = stretch->end;

	while (insn->op == OP_CALL && end > stretch->first &&
	       (record[end - 1].to != (__u32)(address + insn->length) ||
		is_in(whole_address(record[end - 1].from), caller->function)))
		end--;
	if (!frame.function && insn->op == OP_CALL && end > stretch->first)
		frame.function = function_holding(whole_address(record[end - 1].from));

	if (frame.function)
		divide(&frame, stretch->others, stretch->end_of_others, stretch->first, end);
	return frame;
}

void free_frame(struct frame *frame)
{
	for (int i = 0; i < frame->nr_stretches; i++) {
		free(frame->stretches[i].path.taken.at);
		free(frame->stretches[i].path.choices.at);
	}
	free(frame->stretches);
	if (!frame->unseen) {
		free(frame->record.at);
		free(frame->entries);
	}
}
