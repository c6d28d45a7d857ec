// SPDX-License-Identifier: GPL-2.0
/* Reads of an event that its driver may be in the middle of updating. */
#include <linux/errno.h>

#include "kfuncs.bpf.h"
#include "driver.h"

EVENT_ARRAY(2, 0) events SEC(".maps");

__u32 slot;
__s64 count;

SEC("raw_tp")
int read_now(void *ctx)
{
	count = bpf_perf_event_read(&events, slot);
	return 0;
}

struct glimpses seen = { .floor = -__LONG_MAX__, .ceiling = __LONG_MAX__ };

static __always_inline int glimpse(void)
{
	struct bpf_perf_event_value first, second;
	long err = bpf_perf_event_read_value(&events, 0, &first, sizeof(first)) ?:
		   bpf_perf_event_read_value(&events, 0, &second, sizeof(second));

	if (err) {
		seen.busy += err == -EBUSY;
		seen.other_errors += err != -EBUSY;
		return 0;
	}

	seen.times_differed += first.enabled != first.running;
	seen.good++;
	seen.last_count = first.counter;

	/* The second count was read between the two times. */
	if ((__s64)(second.counter - second.enabled) > seen.floor)
		seen.floor = second.counter - second.enabled;
	if ((__s64)(second.counter - first.enabled) < seen.ceiling)
		seen.ceiling = second.counter - first.enabled;
	return 0;
}

SEC("?perf_event")
int in_overflow(void *ctx)
{
	__u64 good = seen.good;

	glimpse();
	if (seen.good != good)
		keep_pace(&seen.pace, ctx, seen.last_count);
	return 0;
}

/* The event is active here, and still has the starting point of its last turn. */
SEC("?fentry/cpu_clock_event_add")
int in_clock_add(void *ctx)
{
	return glimpse();
}

/* Among other times, while Intel's driver folds and clears the slots counter. */
SEC("?raw_tp/rdpmc")
int in_rdpmc(void *ctx)
{
	return glimpse();
}

__u32 thread;
__u64 driver_reads;

SEC("?fentry/perf_event_read_local")
int count_driver_reads(void *ctx)
{
	driver_reads += (__u32)bpf_get_current_pid_tgid() == thread;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
