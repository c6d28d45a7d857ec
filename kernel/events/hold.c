// SPDX-License-Identifier: GPL-2.0
/*
 * Holds: who has the recorder, and who may read it.  <linux/perf_hold.h> has the
 * protocol.  Trampolines call these outside their guards against recursion, so
 * they must not be probed themselves.
 */
#include <linux/kprobes.h>
#include <linux/perf_hold.h>
#include <linux/sched.h>

DEFINE_PER_CPU(const void *, perf_hold_owner);
static DEFINE_PER_CPU(const struct bpf_run_ctx *, hold_reader);
static DEFINE_PER_CPU(unsigned char, hold_level);

/**
 * perf_hold_claim() - say who may read the held records
 * @owner:	as given to perf_hold_take(); nothing is done unless it holds
 * @reader:	what current->bpf_ctx is while the owner's program runs, or NULL
 *
 * Context: Between the take and the release, in the same interrupt context.
 */
notrace void perf_hold_claim(const void *owner, const struct bpf_run_ctx *reader)
{
	if (!perf_hold_is_for(owner))
		return;

	raw_cpu_write(hold_level, interrupt_context_level());
	barrier();
	raw_cpu_write(hold_reader, reader);
}

NOKPROBE_SYMBOL(perf_hold_claim);

/* For a back end that finds the recorder held.  Preemption must be off. */
notrace bool perf_hold_may_read(void)
{
	const struct bpf_run_ctx *reader = raw_cpu_read(hold_reader);

	/* A program on an overflow has no run context, and sees the reader's. */
	return reader && reader == current->bpf_ctx &&
	       raw_cpu_read(hold_level) == interrupt_context_level();
}

NOKPROBE_SYMBOL(perf_hold_may_read);

/**
 * perf_hold_release() - undo perf_hold_take(), whether or not it took anything
 * @owner:	as given to it
 *
 * Context: That of the take.  Enables preemption, and so may schedule.
 */
notrace void perf_hold_release(const void *owner)
{
	if (perf_hold_is_for(owner)) {
		raw_cpu_write(hold_reader, NULL);
		raw_cpu_write(perf_hold_owner, NULL);
		arch_perf_hold_release();
	}
	preempt_enable_notrace();
}

NOKPROBE_SYMBOL(perf_hold_release);
