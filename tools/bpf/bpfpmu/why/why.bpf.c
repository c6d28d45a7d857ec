// SPDX-License-Identifier: GPL-2.0
/* bpfpmu why: the probes.  See why.h. */
#include "why/aside.bpf.h"
#include "why/failures.bpf.h"

#include "bpf/session.bpf.h"

struct pt_regs___why {
	unsigned long ax, cx, dx, si, di, r8, r9, sp, flags;
} __attribute__((preserve_access_index));

struct task_struct___why {
	void *stack;
} __attribute__((preserve_access_index));

/* What a session's entry returns. */
enum { SEE_RETURN, SKIP_RETURN };

static __always_inline union why_cookie cookie_of(void *ctx)
{
	return (union why_cookie){ .word = bpf_get_attach_cookie(ctx) };
}

/* Returns the trace if it still has an open call. */
static __always_inline struct trace *trace_at_entry(__u64 sp, __u32 frame)
{
	struct trace *trace = find_trace(sp);

	if (!trace)
		return NULL;

	take_snapshot();
	heal_trace(trace, frame);
	if (trace->top != NO_CALL)
		return trace;
	close_trace(trace);
	return NULL;
}

static __always_inline struct trace *trace_for_root(__u64 sp, union why_cookie cookie)
{
	struct trace *trace = trace_at_entry(sp, sp);
	const struct call *top = trace ? call_at(trace, trace->top) : NULL;

	/* A function does not jump to its own entry, so that call's return has been missed. */
	if (top && top->sp == (__u32)sp && top->function == cookie.function)
		heal_trace(trace, sp + 1);
	return trace ?: open_trace(sp);
}

static __always_inline bool enter(struct trace *trace, union why_cookie cookie,
				  struct pt_regs___why *regs)
{
	__u32 return_address = 0;
	struct call *call;

	bpf_probe_read_kernel(&return_address, sizeof(return_address), (void *)regs->sp);
	call = push_call(trace, cookie, regs->sp, return_address);
	if (!call)
		return false;

	call->arguments[0] = regs->di;
	call->arguments[1] = regs->si;
	call->arguments[2] = regs->dx;
	call->arguments[3] = regs->cx;
	call->arguments[4] = regs->r8;
	call->arguments[5] = regs->r9;
	return true;
}

/* A failure is counted whether or not it has a trace. */
static __always_inline int leave_root(struct trace *trace, union why_cookie cookie, __u32 sp,
				      __u64 result)
{
	struct call *call = trace ? finish_call(trace, cookie, sp, result) : NULL;
	const struct call *caller =
		call && cookie.role == ROLE_PART ? call_at(trace, call->caller) : NULL;

	if (is_followed(bpf_get_current_task_btf()) && on_wanted_cpu() &&
	    (!caller || caller->root != cookie.root))
		count_call(call ? trace : NULL, cookie, result);
	if (call)
		pop_call(trace, call);
	if (trace && trace->top == NO_CALL)
		close_trace(trace);
	return 0;
}

/* Apart from on_callee(), so that the kernel's count of skipped hits is that of the roots. */
SEC("?kprobe.session")
int on_root(struct pt_regs___why *regs)
{
	__u64 sp = regs->sp;
	union why_cookie cookie;
	struct trace *trace;

	if (is_return(regs)) {
		take_snapshot();
		return leave_root(find_trace(sp), cookie_of(regs), sp, regs->ax);
	}

	if (!is_followed(bpf_get_current_task_btf()))
		return SKIP_RETURN;

	cookie = cookie_of(regs);
	trace = trace_for_root(sp, cookie);
	if (trace)
		enter(trace, cookie, regs);
	return SEE_RETURN;
}

SEC("?kprobe.session")
int on_callee(struct pt_regs___why *regs)
{
	__u64 sp = regs->sp;
	union why_cookie cookie;
	struct trace *trace;
	struct call *call;

	if (!is_return(regs)) {
		trace = trace_at_entry(sp, sp);
		return trace && enter(trace, cookie_of(regs), regs) ? SEE_RETURN : SKIP_RETURN;
	}

	take_snapshot();
	trace = find_trace(sp);
	if (!trace)
		return 0;

	cookie = cookie_of(regs);
	call = finish_call(trace, cookie, sp, regs->ax);
	if (call && !set_aside(trace, call, cookie.role))
		pop_call(trace, call);
	return 0;
}

/*
 * An interrupt overwrites the branches of the call that it hits.  So it goes into that call's
 * trace as one more callee, with a snapshot from its start, and the return address of its end.
 */
SEC("?kprobe.session")
int on_interrupt(struct pt_regs___why *regs)
{
	struct task_struct___why *task = (void *)bpf_get_current_task();
	__u64 stack = (__u64)BPF_CORE_READ(task, stack);
	struct trace *trace = find_trace(stack + (1 << STACK_SHIFT) - 1);
	struct call *top = trace ? call_at(trace, trace->top) : NULL, *call;
	union why_cookie cookie = cookie_of(regs);

	if (!top)
		return SKIP_RETURN;

	if (cookie.role == ROLE_INTERRUPT_BEGINS) {
		take_snapshot();
		call = push_call(trace, cookie, top->sp - sizeof(long), 0);
		if (!call)
			return SKIP_RETURN;
		empty_call(call);
		trace->top = call->caller;
	}

	call = call_at(trace, top->last_callee);
	if (call && call->flags & CALL_INTERRUPT)
		bpf_probe_read_kernel(&call->return_address, sizeof(__u32), (void *)regs->sp);
	return SKIP_RETURN;
}

/* The verifier does no arithmetic on a context, but does on what it reads from memory. */
static __always_inline __u64 frame_of(void *ctx)
{
	__u64 number = 0;

	bpf_probe_read_kernel(&number, sizeof(number), &ctx);
	return number;
}

/* For one root and no callees.  Unpatched, a trampoline overwrites fewer branches. */
SEC("?fentry")
int trampoline_entry(void *ctx)
{
	union why_cookie cookie = { .word = set.trampoline_cookie };
	struct trace *trace;
	struct call *call;
	__u64 sp;

	if (!is_followed(bpf_get_current_task_btf()))
		return 0;

	sp = frame_of(ctx);
	trace = find_trace(sp) ?: open_trace(sp);
	if (trace)
		heal_trace(trace, sp + 1);
	call = trace ? push_call(trace, cookie, sp, 0) : NULL;
	for (int i = 0; call && i < MAX_ARGUMENTS; i++) {
		/* Those that it lacks must not look like a number that is known. */
		if (bpf_get_func_arg(ctx, i, &call->arguments[i]))
			call->arguments[i] = 2;
	}
	return 0;
}

SEC("?fexit")
int trampoline_exit(void *ctx)
{
	union why_cookie cookie = { .word = set.trampoline_cookie };
	__u64 sp, result;

	/* A probe that holds the recorder leaves time to see whether the call has failed. */
	if (!set.at_probe)
		take_snapshot();
	bpf_get_func_ret(ctx, &result);
	if (set.at_probe && error_in(outline_of(result, cookie.result_type)))
		take_snapshot();
	else if (set.at_probe)
		skip_snapshot();

	sp = frame_of(ctx);
	return leave_root(find_trace(sp), cookie, sp, result);
}

/* On an instruction that tests the flags. */
SEC("kprobe")
int on_condition(struct pt_regs___why *regs)
{
	struct trace *trace = find_trace(regs->sp);
	struct call *call = trace ? call_at(trace, trace->top) : NULL;
	union why_cookie cookie = cookie_of(regs);
	__u64 *seen;

	/* The way from the breakpoint to here can have probes on it. */
	for (int i = 0; i < MAX_HEALED && call && (__s32)(regs->sp - call->sp) > 0; i++)
		call = call_at(trace, call->caller);
	if (!call)
		return 0;

	seen = call->seen[cookie.outcomes >> flags_index(regs->flags) & 1];
	seen[cookie.watch % MAX_WATCHES / 64] |= 1ULL << cookie.watch % 64;
	return 0;
}

SEC("raw_tp")
int read_code(void *ctx)
{
	return bpf_probe_read_kernel(shared.code, sizeof(shared.code), (void *)shared.address);
}

char LICENSE[] SEC("license") = "GPL";
