// SPDX-License-Identifier: GPL-2.0
/*
 * Holds on x86: when one is worth taking, and giving it back.
 *
 * A probe's hold is a snapshot's, only longer: see snapshot.h for how the driver
 * leaves a restart to the holder.  Interrupts stay on during it, so events can
 * come and go.  If that resets the recorder, the held records read as none.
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
DEFINE_PER_CPU(u32, x86_lbr_found);
u32 x86_lbr_stop_mask __ro_after_init;
static u32 control_msr __ro_after_init;

/* Called by a back end: bit @enable of @msr starts its recorder. */
void __init x86_lbr_hold_init(u32 msr, u32 enable)
{
	/* The take has native instructions that a paravirtual guest cannot run. */
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return;

	control_msr = msr;
	x86_lbr_stop_mask = ~enable;
}

/*
 * Called with interrupts off as the PMU is enabled, which follows every change
 * of its events.  Until then a stale value costs a hold, or takes a needless one.
 */
void x86_lbr_hold_arm(const struct cpu_hw_events *cpuc)
{
	/* A call stack would lose the calls or the returns made during a hold. */
	bool useful = x86_lbr_host_owned(cpuc) && (cpuc->br_sel & X86_BR_KERNEL) &&
		      !(cpuc->br_sel & X86_BR_CALL_STACK);

	__this_cpu_write(x86_lbr_armed, useful ? control_msr : 0);
}

/* Preemption is off.  The recorder's users may have left since the take. */
notrace void arch_perf_hold_release(void)
{
	u32 enable = ~x86_lbr_stop_mask;
	unsigned long flags;

	flags = native_local_irq_save();
	if (x86_lbr_host_owned(raw_cpu_ptr(&cpu_hw_events)))
		x86_lbr_release(control_msr, enable, raw_cpu_read(x86_lbr_found));
	else
		raw_cpu_write(x86_lbr_hold, 0);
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
