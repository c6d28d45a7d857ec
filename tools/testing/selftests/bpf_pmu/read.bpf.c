// SPDX-License-Identifier: GPL-2.0
/* Reads of counters, on request and from awkward places. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "read.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, SLOTS);
	__type(key, __u32);
	__type(value, __u32);
} events SEC(".maps");

__u64 flags;
struct reading reading;

/* Both helpers, as the test asks. */
SEC("raw_tp")
int read_now(void *ctx)
{
	reading.count = bpf_perf_event_read(&events, flags);
	reading.err = bpf_perf_event_read_value(&events, flags, &reading.value,
						sizeof(reading.value));
	return 0;
}

SEC("raw_tp")
int read_short(void *ctx)
{
	reading.err = bpf_perf_event_read_value(&events, flags, &reading.value,
						sizeof(reading.value) - 8);
	return 0;
}

__u32 thread;
__s64 marks[2];

/* The last two counts of slot 0 that the thread's system calls saw. */
SEC("?raw_tp/sys_enter")
int mark(void *ctx)
{
	if ((__u32)bpf_get_current_pid_tgid() == thread) {
		marks[0] = marks[1];
		marks[1] = bpf_perf_event_read(&events, 0);
	}
	return 0;
}

struct watch watch;

/* Slot 0 must move forwards, in steps of a believable size. */
static __always_inline int watch_slot(void)
{
	struct bpf_perf_event_value now;
	__s64 count = bpf_perf_event_read(&events, 0);

	/* Another task's turn. */
	if (bpf_perf_event_read_value(&events, 0, &now, sizeof(now)))
		return 0;

	if (count < (__s64)watch.last.counter || (__s64)now.counter < count)
		watch.count_fell++;
	else if (now.counter - watch.last.counter > LEAP)
		watch.count_leapt++;
	if (now.enabled < watch.last.enabled || now.running < watch.last.running)
		watch.time_fell++;

	watch.last = now;
	watch.reads++;
	return 0;
}

SEC("?perf_event")
int in_overflow(void *ctx)
{
	__u64 reads = watch.reads;

	watch_slot();
	if (watch.reads != reads)
		keep_pace(&watch.pace, ctx, watch.last.counter);
	return 0;
}

/* Slot 0 holds the sampled event, which stands still in its overflow handler. */
SEC("?perf_event")
int in_own_overflow(void *ctx)
{
	struct bpf_perf_event_value own;

	if (bpf_perf_prog_read_value(ctx, &own, sizeof(own)) || own.enabled != own.running ||
	    own.counter != bpf_perf_event_read(&events, 0))
		watch.disagreed++;
	watch.reads++;
	return 0;
}

/* The event is active here, but has not been given a counter. */
SEC("?fentry/x86_pmu_enable")
int in_sched_in(void *ctx)
{
	return watch_slot();
}

/* In the middle of rewriting a counter, among other times. */
SEC("?raw_tp/write_msr")
int in_write_msr(void *ctx)
{
	return watch_slot();
}

char LICENSE[] SEC("license") = "GPL";
