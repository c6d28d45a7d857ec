/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which x86 events are published for direct reads: those whose count is the
 * advance of one counter, and nothing else.  Include after "perf_event.h".
 *
 * This file lists what is known to be harmless.  An event with any other flag,
 * bit or attribute is left to pmu::read(), so a feature that a driver gains is
 * read slowly and rightly until someone adds it here.
 *
 * The answer is final, but a later member of a group can change its leader's
 * flags.  So never list an event whose counter that would affect.
 */
#ifndef _X86_EVENTS_DIRECT_H
#define _X86_EVENTS_DIRECT_H

#include <linux/perf_direct.h>

/* These choose the counter, or have branches recorded beside it. */
#define X86_DIRECT_FLAGS						\
	(PERF_X86_EVENT_EXCL | PERF_X86_EVENT_EXCL_ACCT |		\
	 PERF_X86_EVENT_DYNAMIC | PERF_X86_EVENT_PAIR |			\
	 PERF_X86_EVENT_LBR_SELECT | PERF_X86_EVENT_BRANCH_COUNTERS |	\
	 PERF_X86_EVENT_NEEDS_BRANCH_STACK)

/* These choose what is counted, and when. */
#define X86_DIRECT_CONFIG						\
	(X86_RAW_EVENT_MASK | ARCH_PERFMON_EVENTSEL_INT |		\
	 ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS)

#define INTEL_DIRECT_CONFIG						\
	(X86_DIRECT_CONFIG | ARCH_PERFMON_EVENTSEL_ANY | HSW_IN_TX |	\
	 ARCH_PERFMON_EVENTSEL_RDPMC_USER_DISABLE |			\
	 ARCH_PERFMON_EVENTSEL_UMASK2 | ARCH_PERFMON_EVENTSEL_EQ)

#define AMD_DIRECT_CONFIG						\
	(X86_DIRECT_CONFIG | AMD64_EVENTSEL_EVENT |			\
	 AMD64_EVENTSEL_GUESTONLY | AMD64_EVENTSEL_HOSTONLY)

/* Instructions, cycles and reference cycles.  The next is topdown's slots. */
#define INTEL_DIRECT_LAST_PSEUDO_EVENT	0x0300

static inline bool intel_pmu_direct_config(u64 config)
{
	/* Event 0 is Linux's way to name a counter, and the mask says which. */
	if (!(config & ARCH_PERFMON_EVENTSEL_EVENT) &&
	    (config & INTEL_ARCH_EVENT_MASK) > INTEL_DIRECT_LAST_PSEUDO_EVENT)
		return false;

	/* Architectural perfmon v2.  Not P4, P6 or Knights Corner. */
	return x86_pmu.version >= 2 && !(config & ~INTEL_DIRECT_CONFIG);
}

static inline bool x86_pmu_direct_config(u64 config)
{
	switch (boot_cpu_data.x86_vendor) {
	case X86_VENDOR_INTEL:
	case X86_VENDOR_CENTAUR:
	case X86_VENDOR_ZHAOXIN:
		return intel_pmu_direct_config(config);
	case X86_VENDOR_AMD:
	case X86_VENDOR_HYGON:
		return !(config & ~AMD_DIRECT_CONFIG);
	default:
		return false;
	}
}

static inline bool x86_pmu_direct_attr(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	/* An extra register is a filter, as for the offcore events. */
	if (attr->config1 && !event->hw.extra_reg.reg)
		return false;

	/* PEBS rewrites the counter with each record, even if only with zero. */
	return !attr->precise_ip && !attr->config2 && !attr->config3;
}

static inline bool x86_pmu_direct_flags(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (event->hw.flags & ~X86_DIRECT_FLAGS)
		return false;

	/* A group's features are in its leader.  Topdown's spare the other members. */
	return leader == event || !is_x86_event(leader) ||
	       !(leader->hw.flags & PERF_EVENT_FLAG_ARCH &
		 ~(X86_DIRECT_FLAGS | PERF_X86_EVENT_TOPDOWN));
}

/* Called once the event is configured. */
static inline void x86_pmu_direct_init(struct perf_event *event)
{
	/* Xen emulates the counters behind the paravirt read_pmc(). */
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return;

	/* The overflow interrupt republishes a counter before it can lap. */
	if (!x86_pmu.apic)
		return;

	if (x86_pmu_direct_config(event->hw.config) && x86_pmu_direct_attr(event) &&
	    x86_pmu_direct_flags(event))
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
