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

/* These tests mean something else on AMD, whose event selects are wider. */
static inline bool intel_pmu_direct_excluded(struct perf_event *event)
{
	/*
	 * A topdown metric is computed from several registers.  Reading one
	 * clears the slots counter, and a slots event can gain one at any time.
	 */
	if ((event->hw.flags & PERF_X86_EVENT_TOPDOWN) || is_slots_event(event))
		return true;

	/*
	 * Reloaded by the hardware, or from its records.  Such an event flags its
	 * leader as it is configured; earlier members of the group stay plain.
	 */
	if ((event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD) ||
	    is_acr_event_group(event) || is_pebs_counter_event_group(event))
		return true;

	/* Rolled back by an abort. */
	return event->hw.config & HSW_IN_TX_CHECKPOINTED;
}

/* Called once the event is configured. */
static inline void x86_pmu_direct_init(struct perf_event *event)
{
	if (!x86_pmu_direct_capable())
		return;

	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL &&
	    intel_pmu_direct_excluded(event))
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
