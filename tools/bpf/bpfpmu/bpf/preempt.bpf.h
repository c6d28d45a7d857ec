/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping a raw tracepoint's program from being preempted for a few lines.  A kernel that is
 * too old for these kfuncs never preempts one.
 */
#ifndef BPFPMU_BPF_PREEMPT_BPF_H
#define BPFPMU_BPF_PREEMPT_BPF_H

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

void bpf_preempt_disable(void)
	__ksym __weak;
void bpf_preempt_enable(void)
	__ksym __weak;

static __always_inline void disable_preemption(void)
{
	if (bpf_ksym_exists(bpf_preempt_disable))
		bpf_preempt_disable();
}

static __always_inline void enable_preemption(void)
{
	if (bpf_ksym_exists(bpf_preempt_enable))
		bpf_preempt_enable();
}

#endif /* BPFPMU_BPF_PREEMPT_BPF_H */
