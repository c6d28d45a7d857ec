// SPDX-License-Identifier: GPL-2.0
/* Kprobes on conditions.  See watch.h. */
#include "why/watch.h"

#define FEW_CONDITIONS	32

static struct bpf_program *program;
static __u32 *nr_watches;
static bool ran_out;

static struct watch {
	__u64 address;
	int number;		/* -1 if the kernel has refused it */
	struct bpf_link *link;
} *watches;
static int nr_tried;

void enable_watches(struct bpf_program *on_condition, __u32 *count)
{
	program = on_condition;
	nr_watches = count;
}

static const struct watch *find_watch(__u64 address)
{
	for (int i = 0; i < nr_tried; i++) {
		if (watches[i].address == address)
			return &watches[i];
	}
	return NULL;
}

bool add_watch(__u64 address)
{
	LIBBPF_OPTS(bpf_kprobe_opts, opts, .offset = address);
	union why_cookie cookie = {};
	struct bpf_link *link;

	if (!program || find_watch(address))
		return false;
	ran_out = *nr_watches == MAX_WATCHES;
	if (ran_out)
		return false;

	cookie.watch = *nr_watches;
	for (int flags = 0; flags < 32; flags++)
		cookie.outcomes |= (__u32)condition_holds(instruction_at(address)->condition,
							  flags) << flags;
	opts.bpf_cookie = cookie.word;
	link = bpf_program__attach_kprobe_opts(program, NULL, &opts);

	watches = grow(watches, nr_tried, sizeof(*watches));
	watches[nr_tried++] = (struct watch){ address, link ? (int)(*nr_watches)++ : -1, link };
	return link;
}

void watch_function(const struct ksym *function)
{
	const struct instruction *insn;
	__u64 conditions[FEW_CONDITIONS];
	int count = 0;

	for (__u64 at = function->start, end = end_of_function(function); at < end;
	     at += insn->length) {
		insn = instruction_at(at);
		if (insn->op != OP_JUMP_IF)
			continue;
		if (count == FEW_CONDITIONS)
			return;
		conditions[count++] = at;
	}
	while (count)
		add_watch(conditions[--count]);
}

static bool was_in_place(const struct frame *frame, const struct watch *watch)
{
	return watch && watch->number >= 0 && watch->number < frame->trace->failure.nr_watches;
}

static bool has_seen(const struct frame *frame, const struct watch *watch, bool holds)
{
	return frame->call->seen[holds][watch->number / 64] >> watch->number % 64 & 1;
}

/* A function can be unseen because the kernel was running no programs, as in an update of a map. */
static bool watches_ran_in(const struct frame *frame)
{
	for (const struct watch *watch = watches; frame->unseen && watch < watches + nr_tried;
	     watch++) {
		if (was_in_place(frame, watch) && is_in(watch->address, frame->function) &&
		    (has_seen(frame, watch, false) || has_seen(frame, watch, true)))
			return true;
	}
	return !frame->unseen;
}

bool watch_rules_out(const struct frame *frame, __u64 address, bool holds)
{
	const struct watch *watch = frame->trace->failure.nr_watches ? find_watch(address) : NULL;

	return was_in_place(frame, watch) && !has_seen(frame, watch, holds) &&
	       watches_ran_in(frame);
}

bool watches_ran_out(void)
{
	return ran_out;
}

void remove_watches(void)
{
	program = NULL;
	for (int i = 0; i < nr_tried; i++)
		bpf_link__destroy(watches[i].link);
}
