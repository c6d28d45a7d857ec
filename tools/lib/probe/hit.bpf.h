/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a task's registers and memory say when it hits a site.  Nothing here writes to them.
 * One object serves x86 and arm64: the verifier drops the other's half.
 */
#ifndef __PROBE_HIT_BPF_H
#define __PROBE_HIT_BPF_H

#include <bpf/bpf_core_read.h>

#include "site.h"

/* The numbers of words in struct pt_regs. */
#define PROBE_IP		(probe_on_x86() ? 16 : 32)
#define PROBE_SP		(probe_on_x86() ? 19 : 31)
#define PROBE_GO_G		(probe_on_x86() ? 1 : 28)
#define PROBE_GO_ARGUMENT	(probe_on_x86() ? 10 : 0)
#define PROBE_X86_FLAGS		18
#define PROBE_ARM64_LR		30

#define PROBE_X86_BREAKPOINT	0xcc
#define PROBE_ARM64_BREAKPOINT	0xd42000a0

struct pt_regs___probe {
	unsigned long orig_ax;
} __attribute__((preserve_access_index));

struct xol_area___probe {
	unsigned long vaddr;
} __attribute__((preserve_access_index));

struct mm_struct___probe {
	struct {
		struct xol_area___probe *xol_area;
	} uprobes_state;
} __attribute__((preserve_access_index));

struct task_struct___probe {
	struct mm_struct___probe *mm;
	struct {
		unsigned long fsbase;
	} thread;
} __attribute__((preserve_access_index));

struct probe_frame {
	__u64 goroutine;	/* or 0 */
	__s64 position;		/* on one stack, a callee's is lower than its caller's */
	__u64 process;
};

struct probe_hit {
	const struct probe_site *site;
	const __u64 *registers;
	struct probe_frame frame;	/* of a call that began here */
	__u64 ip;
	__u64 return_address;		/* of that call, or 0 if it cannot be read */
};

/* By the probes' cookies. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct probe_site);
} probe_sites SEC(".maps");

/* A bit for the skipped_bytes of each entry, by its function's address modulo PROBE_PAGE. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, PROBE_PAGE);
	__type(key, __u32);
	__type(value, __u32);
} probe_skips SEC(".maps");

static __always_inline bool probe_on_x86(void)
{
	return bpf_core_field_exists(struct pt_regs___probe, orig_ax);
}

static __always_inline __u64 probe_register(const struct probe_hit *hit, __u8 number)
{
	__u64 value = 0;

	if (number != PROBE_NO_REGISTER)
		bpf_probe_read_kernel(&value, sizeof(value), hit->registers + number);
	return value;
}

/* 0 if it cannot be read. */
static __always_inline __u64 probe_word(__u64 address, int size)
{
	__u64 value = 0;

	if (size == sizeof(__u64))
		bpf_probe_read_user(&value, sizeof(__u64), (void *)address);
	else
		bpf_probe_read_user(&value, sizeof(__u32), (void *)address);
	return value;
}

/* A goroutine's structure starts with the bounds of its stack. */
static __always_inline bool probe_try_goroutine(struct probe_frame *frame, __u64 goroutine)
{
	struct { __s64 low, high; } stack;

	if (bpf_probe_read_user(&stack, sizeof(stack), (void *)goroutine) ||
	    frame->position < stack.low || frame->position >= stack.high)
		return false;

	frame->goroutine = goroutine;
	frame->position -= stack.high;
	return true;
}

static __always_inline void probe_find_goroutine(struct probe_hit *hit)
{
	struct task_struct___probe *task = (void *)bpf_get_current_task();
	__u64 in_memory = 0;

	/* x86's assembly is free to use the register, and has it in thread-local memory. */
	if (probe_on_x86())
		in_memory = probe_word(BPF_CORE_READ(task, thread.fsbase) - 8, 8);
	if (!probe_try_goroutine(&hit->frame, in_memory))
		probe_try_goroutine(&hit->frame, probe_register(hit, PROBE_GO_G));
}

/*
 * The JIT can give a program one stack for each CPU, though a uprobe's program is preempted
 * and then run by another task.  One with a tail call stays on its task's stack, even if the
 * verifier finds that the call is dead and removes it.
 */
static __always_inline void probe_stay_on_task_stack(void *ctx)
{
	long never = 0;

	barrier_var(never);
	if (never)
		bpf_tail_call(ctx, NULL, 0);
}

/* For the program's main function.  Returns false if the probe's cookie is no site's. */
static __always_inline bool probe_read_hit(struct probe_hit *hit, void *ctx)
{
	__u32 cookie = bpf_get_attach_cookie(ctx);
	const struct probe_site *site = bpf_map_lookup_elem(&probe_sites, &cookie);

	probe_stay_on_task_stack(ctx);
	if (!site)
		return false;

	*hit = (struct probe_hit){ .site = site, .registers = ctx };
	hit->ip = probe_register(hit, PROBE_IP);
	hit->frame.position = probe_register(hit, PROBE_SP);
	hit->frame.process = bpf_get_current_pid_tgid() >> 32;
	hit->return_address = probe_on_x86() ? probe_word(hit->frame.position, site->word) :
					       probe_register(hit, PROBE_ARM64_LR);
	if (site->roles & PROBE_GO)
		probe_find_goroutine(hit);
	return true;
}

/* Another tracer's return probe replaces the address with that of its trampoline. */
static __always_inline bool probe_returns_to(const struct probe_hit *hit, __u64 address)
{
	struct task_struct___probe *task = (void *)bpf_get_current_task();

	return hit->return_address == address || !hit->return_address ||
	       hit->return_address == BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
}

/* A page with a breakpoint is the process's own, so it is there to be read. */
static __always_inline bool probe_has_breakpoint(__u64 address)
{
	__u32 code = 0;

	if (probe_on_x86())
		bpf_probe_read_user(&code, 1, (void *)address);
	else
		bpf_probe_read_user(&code, sizeof(code), (void *)address);
	return code == (probe_on_x86() ? PROBE_X86_BREAKPOINT : PROBE_ARM64_BREAKPOINT);
}

/* Is there a breakpoint at @target, or after first instructions that cannot have one? */
static __always_inline bool probe_meets_breakpoint(__u64 target)
{
	__u32 key = target % PROBE_PAGE;
	__u32 *skips = bpf_map_lookup_elem(&probe_skips, &key);

	for (int i = 1; skips && i < PROBE_MAX_SKIP && *skips >> i; i++) {
		if (*skips >> i & 1 && probe_has_breakpoint(target + i))
			return true;
	}
	return probe_has_breakpoint(target);
}

/* Where the jump at the site goes, or 0 if it is not taken. */
static __always_inline __u64 probe_jump_target(const struct probe_hit *hit)
{
	const struct probe_site *site = hit->site;
	const struct probe_operand *operand = &site->operand;
	__u64 bias = hit->ip - site->address, address;
	__u32 flags, state;

	if (site->roles & PROBE_JUMP) {
		flags = probe_register(hit, PROBE_X86_FLAGS);
		state = (flags & 1) | (flags >> 1 & 2) | (flags >> 4 & 12) | (flags >> 7 & 16);
		return site->taken >> state & 1 ? site->destination + bias : 0;
	}

	address = probe_register(hit, operand->base) + operand->displacement +
		  probe_register(hit, operand->index) * operand->scale + bias * operand->in_file;
	if (site->word != sizeof(address))
		address = (__u32)address;
	return operand->in_memory ? probe_word(address, site->word) : address;
}

/* At a PROBE_RESUME or a fiber's PROBE_SUSPEND: a number for what is resumed or suspended. */
static __always_inline __u64 probe_coroutine(const struct probe_hit *hit)
{
	return probe_register(hit, hit->site->roles & PROBE_GO ? PROBE_GO_ARGUMENT : PROBE_SP);
}

#endif /* __PROBE_HIT_BPF_H */
