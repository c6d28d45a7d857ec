/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task's clock: what each event has counted for that task alone.
 *
 * The counters are per CPU.  A task's clock is such a counter plus an offset, which
 * changes whenever the clock must stand still: while the task is switched out, and while
 * a probe's program runs.
 */
#ifndef BPFPMU_BPF_CLOCK_BPF_H
#define BPFPMU_BPF_CLOCK_BPF_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bpf/calls.h"

#define ALL_EVENTS	0xff

/* It declares the index i. */
#define for_each_event()	for (__u32 i = 0; i < MAX_EVENTS && i < set.nr_events; i++)

struct clock {
	__u32 switches;
	__u64 offset[MAX_EVENTS];
	__u64 at_switch[MAX_EVENTS];
};

struct func_settings set SEC(".rodata.func");

/* A map for each event, as BPF_F_CURRENT_CPU is the cheapest way to a counter. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} event0 SEC(".maps"), event1 SEC(".maps"), event2 SEC(".maps"), event3 SEC(".maps"),
event4 SEC(".maps"), event5 SEC(".maps"), event6 SEC(".maps"), event7 SEC(".maps");

static __always_inline void *event_map(int event)
{
	switch (event) {
	case 0: return &event0;
	case 1: return &event1;
	case 2: return &event2;
	case 3: return &event3;
	case 4: return &event4;
	case 5: return &event5;
	case 6: return &event6;
	default: return &event7;
	}
}

/* Each of these three returns a bit for each event that it could not read. */
static __always_inline __u32 read_counters(__u64 *now)
{
	__u32 failed = 0;

#pragma unroll
	for (__u32 i = 0; i < MAX_EVENTS; i++) {
		if (i >= set.nr_events)
			break;
		now[i] = bpf_perf_event_read(event_map(i), BPF_F_CURRENT_CPU);
		failed |= now[i] >> 63 << i;
	}
	return failed;
}

static __always_inline __u32 read_clock(struct clock *clock, __u64 *now)
{
	/* Only some probes keep the task from being preempted. */
	for (int attempt = 0; attempt < 2; attempt++) {
		__u32 switches = clock->switches, failed = read_counters(now);

		for_each_event()
			now[i] += clock->offset[i];
		barrier();
		if (clock->switches == switches)
			return failed;
	}
	return ALL_EVENTS;
}

/* Set the clock back to @to, and then by @more. */
static __always_inline __u32 rewind_clock(struct clock *clock, const __u64 *to, const __s64 *more)
{
	__u64 now[MAX_EVENTS];
	__u32 failed = read_clock(clock, now);

	for_each_event()
		__sync_fetch_and_add(&clock->offset[i], to[i] - now[i] - (more ? more[i] : 0));
	return failed;
}

/* These two take what read_counters() gave at a context switch. */
static __always_inline void stop_clock(struct clock *clock, const __u64 *counters)
{
	for_each_event()
		clock->at_switch[i] = counters[i];
}

static __always_inline void restart_clock(struct clock *clock, const __u64 *counters)
{
	for_each_event()
		clock->offset[i] += clock->at_switch[i] - counters[i];
	clock->switches++;
}

#endif /* BPFPMU_BPF_CLOCK_BPF_H */
