/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf_hold_take() in assembly, for trampolines.  It is a preprocessor macro so
 * that C can stringify it.  <asm/perf_hold.h> describes the variables.
 */
#ifndef _ASM_X86_PERF_HOLD_INC
#define _ASM_X86_PERF_HOLD_INC

#include <asm/percpu.h>

/* Not from asm-offsets.h, which the whole kernel includes; C asserts it. */
#define PERF_HOLD_HELD_BIT		0	/* X86_LBR_HELD */

#ifdef CONFIG_PREEMPT_COUNT
#define PERF_HOLD_PREEMPT_DISABLE	incq PER_CPU_VAR(__preempt_count)
#else
#define PERF_HOLD_PREEMPT_DISABLE
#endif

/* @owner names a register.  Clobbers the flags, %rax, %rcx and %rdx. */
#define PERF_HOLD_TAKE(owner)						\
	PERF_HOLD_PREEMPT_DISABLE;					\
	movl	PER_CPU_VAR(x86_lbr_armed), %ecx;			\
	testl	%ecx, %ecx;						\
	jz	775f;							\
	btsl	$(PERF_HOLD_HELD_BIT), PER_CPU_VAR(x86_lbr_hold);	\
	jc	775f;							\
	movq	%owner, PER_CPU_VAR(perf_hold_owner);			\
	movl	PER_CPU_VAR(x86_lbr_stopped), %eax;			\
	movl	PER_CPU_VAR(x86_lbr_stopped + 4), %edx;			\
	wrmsr;								\
775:

#endif /* _ASM_X86_PERF_HOLD_INC */
