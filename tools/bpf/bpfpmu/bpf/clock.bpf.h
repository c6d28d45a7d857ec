/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task's clock: what each event has counted for that task alone.
 *
 * The counters are per CPU.  The clock is such a counter plus an offset, which changes
 * whenever the clock must stand still: while the task is switched out, and while a probe's
 * program runs.  Outside all calls it can jump.  interrupts.bpf.h can stop the counter too.
 */
#ifndef BPFPMU_BPF_CLOCK_BPF_H
#define BPFPMU_BPF_CLOCK_BPF_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bpf/calls.h"

#define ALL_EVENTS	0xff

/*
 * It declares the index i.  Unrolled, so that the verifier removes what is not in use.  No
 * values should pass from one such loop to the next but in a map: the compiler would shuffle
 * all eight about.
 */
#define for_each_event()	unrolled(EVENT_LOOP)
#define unrolled(loop)		_Pragma("unroll")loop
#define EVENT_LOOP		for (__u32 i = 0; i < MAX_EVENTS && is_in_use(i); i++)

#define MAX_ATTEMPTS	3

/* About the instructions that go with each read. */
#define READ_UPKEEP	8

/* Fewer events than this, and no interrupt has come. */
#define LEAST_INTERRUPT	32

struct clock {
	__u32 switched;
	__u32 failed;			/* a bit for each event that a read has gone without */
	__u64 longest_read;		/* in the first event, without an interrupt */
	__u64 now[MAX_EVENTS];		/* as last read */
	__u64 offset[MAX_EVENTS];
	/* What this CPU's interrupts counted, with and without the latest; and their start. */
	struct stolen {
		__u64 total, before, at;
	} stolen[MAX_EVENTS];
	__u32 was_read;			/* since the last of those ended */
};

struct func_settings set SEC(".rodata.func");

static __always_inline bool is_in_use(__u32 event)
{
	barrier();
	return !event || event < set.nr_events;
}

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

/* An interrupt can come between the read and this, and so not be in @count. */
static __always_inline __u64 stolen_by(const struct stolen *stolen, __u64 count)
{
	__u64 total = stolen->total;

	barrier();
	return __builtin_expect(count <= stolen->at, 0) ? stolen->before : total;
}

static __always_inline __u64 read_counter(struct clock *clock, int event)
{
	__s64 count = bpf_perf_event_read(event_map(event), BPF_F_CURRENT_CPU);

	if (__builtin_expect(count < 0, 0))
		clock->failed |= 1 << event;
	if (set.no_interrupts)
		count -= stolen_by(&clock->stolen[event], count);
	return count;
}

static __always_inline __u64 time_since(__u64 first)
{
	return bpf_perf_event_read(event_map(0), BPF_F_CURRENT_CPU) - first;
}

/*
 * Read each counter, and with that either fill in @clock->now, or set the clock to @clock->now
 * less @overhead.
 *
 * An interrupt between two reads would be in one event's count of a call, and not in the other's.
 * So the first event is read once more, to see how far it has got.  After an interrupt or a switch
 * all is done again, in a loop, so that the way out is always the same.
 */
static __always_inline void sync_clock(struct clock *clock, bool setting, const __s64 *overhead)
{
#pragma nounroll
	for (int attempts = MAX_ATTEMPTS; attempts; attempts--) {
		__u64 first = 0;

		clock->switched = 0;
		if (set.no_interrupts)
			clock->was_read = 1;
		for_each_event() {
			__u64 count = read_counter(clock, i);

			first = i ? first : count;
			if (setting)
				clock->offset[i] = clock->now[i] - count - overhead[i];
			else
				clock->now[i] = count + clock->offset[i];
		}
		barrier();
		if (set.leeway && time_since(first) > clock->longest_read && !clock->failed)
			continue;
		if (__builtin_expect(!clock->switched, 1))
			return;
	}
	clock->failed = ALL_EVENTS;
}

static __always_inline void read_clock(struct clock *clock)
{
	sync_clock(clock, false, NULL);
}

static __always_inline void rewind_clock(struct clock *clock, const __s64 *overhead)
{
	sync_clock(clock, true, overhead);
}

/* Read each counter.  Returns how long that took, with the leeway. */
static __always_inline __u64 time_reads_once(void)
{
	__u64 first = 0;

	for_each_event() {
		__u64 count = bpf_perf_event_read(event_map(i), BPF_F_CURRENT_CPU);

		first = i ? first : count;
	}
	return (time_since(first) + READ_UPKEEP * set.nr_events) * set.leeway / 4 + LEAST_INTERRUPT;
}

/*
 * See how long the reads take, at a time when that costs no call anything.
 *
 * With an interrupt in this timing, sync_clock() would let others pass.  So one that is longer
 * than the last is done again, and the shortest stands.  Inlined, that loop would take registers
 * from the path of every call.
 */
static __noinline void time_reads(struct clock *clock)
{
	__u64 shortest = ~0ULL;

	if (!set.leeway)
		return;

#pragma nounroll
	for (int attempts = MAX_ATTEMPTS; attempts && shortest > clock->longest_read; attempts--) {
		__u64 time = time_reads_once();

		if (time < shortest)
			shortest = time;
	}
	clock->longest_read = shortest;
}

#endif /* BPFPMU_BPF_CLOCK_BPF_H */
