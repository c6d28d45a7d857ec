/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which x86 events are published for direct reads: those whose count is the
 * advance of one counter, and nothing else.  Include after "perf_event.h".
 */
#ifndef _X86_EVENTS_DIRECT_H
#define _X86_EVENTS_DIRECT_H

#include <linux/perf_direct.h>

static inline bool x86_pmu_direct_capable(void)
{
	/* Xen emulates the counters behind the paravirt read_pmc(). */
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return false;

	/* The overflow interrupt republishes a counter before it can lap. */
	if (!x86_pmu.apic)
		return false;

	/* Architectural perfmon v2 and AMD.  Not P4, P6 or Knights Corner. */
	return x86_pmu.version >= 2 ||
	       boot_cpu_data.x86_vendor == X86_VENDOR_AMD ||
	       boot_cpu_data.x86_vendor == X86_VENDOR_HYGON;
}

/* Called once the event is configured. */
static inline void x86_pmu_direct_init(struct perf_event *event)
{
	if (!x86_pmu_direct_capable())
		return;

	/* Computed from several registers, or reloaded by the hardware. */
	if (event->hw.flags &
	    (PERF_X86_EVENT_TOPDOWN | PERF_X86_EVENT_AUTO_RELOAD))
		return;

	/* Rolled back by an abort.  On AMD this bit is an event select. */
	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL &&
	    (event->hw.config & HSW_IN_TX_CHECKPOINTED))
		return;

	perf_direct_allow(event, x86_pmu.cntval_mask);
}

/* Called whenever the counter has been made to match hw.prev_count. */
static inline void x86_pmu_direct_publish(struct perf_event *event)
{
	/* BTS and the guest's LBR are scheduled as counters, but have none. */
	if (event->hw.event_base)
		perf_direct_publish(event, event->hw.event_base_rdpmc);
}

#endif /* _X86_EVENTS_DIRECT_H */
