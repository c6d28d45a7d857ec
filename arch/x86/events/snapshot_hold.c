// SPDX-License-Identifier: GPL-2.0
/*
 * Holds on x86: when one is worth taking, and giving it back.
 *
 * A probe's hold is a snapshot's, only longer: see lbr_control.h.  Interrupts stay
 * on during it, so events can come and go.  If that resets the recorder, the held
 * records read as none.
 */
#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <linux/perf_hold.h>
#include <linux/text-patching.h>

#include "perf_event.h"
#include "snapshot.h"

static_assert(sizeof(__preempt_count) == sizeof(u64));
static_assert(BIT(PERF_HOLD_HELD_BIT) == X86_LBR_HELD);

DEFINE_PER_CPU(u32, x86_lbr_armed);

/*
 * Called with interrupts off as the snapshots' filter becomes @br_sel.  Until then
 * a stale value costs a hold, or takes a needless one.
 */
void x86_lbr_hold_arm(int br_sel)
{
	/* A call stack would lose the calls or the returns made during a hold. */
	bool useful = (br_sel & X86_BR_KERNEL) && !(br_sel & X86_BR_CALL_STACK);
	/* The take cannot read a shared MSR first, and its WRMSR is a native one. */
	bool possible = x86_lbr_control.msr != MSR_IA32_DEBUGCTLMSR &&
			!cpu_feature_enabled(X86_FEATURE_XENPV);

	__this_cpu_write(x86_lbr_armed, useful && possible ? x86_lbr_control.msr : 0);
}

/* Preemption is off. */
notrace void arch_perf_hold_release(void)
{
	unsigned long flags = native_local_irq_save();

	x86_lbr_release(x86_lbr_control.msr);
	native_local_irq_restore(flags);
}

NOKPROBE_SYMBOL(arch_perf_hold_release);

asm (".pushsection .rodata\n"
	"perf_hold_template:\n"
	__stringify(PERF_HOLD_TAKE(rdi)) "\n"
	"perf_hold_template_end:\n"
	/* This cannot move backwards, so it checks the size. */
	".org perf_hold_template + " __stringify(PERF_HOLD_TAKE_SIZE) "\n"
	".popsection\n");

/**
 * x86_emit_perf_hold_take() - emit PERF_HOLD_TAKE(rdi) for a JIT
 * @pprog:	where to write; advanced past the code
 * @ip:		the address at which the code will run
 */
void x86_emit_perf_hold_take(u8 **pprog, void *ip)
{
	size_t size = perf_hold_template_end - perf_hold_template;

	memcpy(*pprog, perf_hold_template, size);
	text_poke_apply_relocation(*pprog, ip, size, perf_hold_template, size);
	*pprog += size;
}
