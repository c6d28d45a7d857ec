/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping the scheduler and the ends of interrupts out of traces.
 *
 * They run on the task's stack, so their calls would pass for the callees of whatever they hit.
 * They decide nothing, but make a trace dozens of calls longer, and unlike every other.  So each
 * is left as one call without callees, which has the branches from before it, and the return
 * address of its end.
 *
 * Context: the return of a callee, with its call still on top of the trace.
 */
#ifndef BPFPMU_WHY_ASIDE_BPF_H
#define BPFPMU_WHY_ASIDE_BPF_H

#include "why/trace.bpf.h"

#include "bpf/scheduler.h"

static __always_inline void empty_call(struct call *call)
{
	call->flags |= CALL_INTERRUPT;
	call->result_type = RETURNS_NOTHING;
	call->last_callee = NO_CALL;
	call->way_out.count = 0;
	__builtin_memset(call->arguments, 0, sizeof(call->arguments));
}

/* Make @call a part of the one before it, if that is the start of a switch which has not ended. */
static __always_inline bool join_switch(struct trace *trace, const struct call *call,
					enum role role)
{
	struct call *start = call_at(trace, call->previous), *caller;

	if (!start || !(start->flags & CALL_SWITCHING) ||
	    (__s32)(call->sp - start->sp) > SAME_CALLER)
		return false;

	caller = call_at(trace, call->caller);
	if (!caller)
		return false;

	start->return_address = call->return_address;
	if (role == ROLE_SWITCH_ENDS)
		start->flags &= ~CALL_SWITCHING;
	caller->last_callee = call->previous;
	caller->nr_callees--;
	trace->nr_calls = trace->top;
	return true;
}

/* In place of pop_call(), unless it returns false. */
static __always_inline bool set_aside(struct trace *trace, struct call *call, enum role role)
{
	if (role == ROLE_SWITCH_BEGINS || !join_switch(trace, call, role)) {
		if (role != ROLE_SWITCH_BEGINS && role != ROLE_INTERRUPT_PART)
			return false;

		empty_call(call);
		if (role == ROLE_SWITCH_BEGINS)
			call->flags |= CALL_SWITCHING;
		trace->nr_calls = trace->top + 1;
	}
	trace->top = call->caller;
	return true;
}

#endif /* BPFPMU_WHY_ASIDE_BPF_H */
