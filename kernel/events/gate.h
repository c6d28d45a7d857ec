/* SPDX-License-Identifier: GPL-2.0 */
/* Where the perf core and the sample gates call each other. */
#ifndef _KERNEL_EVENTS_GATE_H
#define _KERNEL_EVENTS_GATE_H

#include <linux/perf_event.h>

#ifdef CONFIG_BPF_EVENTS

void perf_visit_active_leaders(void (*fn)(struct perf_event *event));
bool __perf_gate_admits(struct perf_event *event);
bool __perf_gate_stays_parked(struct perf_event *event);

/* For the overflow handler: is this sample wanted? */
static inline bool perf_gate_admits(struct perf_event *event)
{
	return likely(!rcu_access_pointer((event->parent ?: event)->gate)) ||
	       __perf_gate_admits(event);
}

static inline bool perf_gate_parked(const struct perf_event *event)
{
	return event->parked;
}

/* In hw.freq_count_stamp, which is otherwise the count at the last tick. */
#define PERF_GATE_NO_STAMP	U64_MAX

/* For the tick: has @event spent a part of this one parked? */
static inline bool perf_gate_was_parked(const struct perf_event *event)
{
	return event->hw.freq_count_stamp == PERF_GATE_NO_STAMP;
}

/* The caller is about to restart @event.  Its next overflow parks it again. */
static inline void perf_gate_forget_parked(struct perf_event *event)
{
	event->parked = false;
}

/* For event_sched_in(): should @event be added without being started? */
static inline bool perf_gate_stays_parked(struct perf_event *event)
{
	return unlikely(event->parked) && __perf_gate_stays_parked(event);
}

#else /* !CONFIG_BPF_EVENTS */

static inline bool perf_gate_admits(struct perf_event *event)
{
	return true;
}

static inline bool perf_gate_parked(const struct perf_event *event)
{
	return false;
}

static inline bool perf_gate_was_parked(const struct perf_event *event)
{
	return false;
}

static inline void perf_gate_forget_parked(struct perf_event *event) { }

static inline bool perf_gate_stays_parked(struct perf_event *event)
{
	return false;
}

#endif /* CONFIG_BPF_EVENTS */

#endif /* _KERNEL_EVENTS_GATE_H */
