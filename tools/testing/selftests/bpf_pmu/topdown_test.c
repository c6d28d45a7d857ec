// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's slots counter and topdown metrics.  The driver clears the counter whenever it
 * reads a group that has a metric.
 */
#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"
#include "driver.h"
#include "driver.skel.h"

#define RAW(code, ...)	((struct perf_event_attr) {			\
	.type = PERF_TYPE_RAW, .config = (code), __VA_ARGS__ })
#define SLOTS(...)	RAW(0x0400, __VA_ARGS__)
#define RETIRING	RAW(0x8000)

static struct driver_bpf *skel;

static __u64 bpf_count(__u32 slot)
{
	skel->bss->slot = slot;
	run(skel->progs.read_now);
	return skel->bss->count;
}

FIXTURE(topdown) {
	int slots, metric;
};

/* The leader is in the map before it has a metric. */
FIXTURE_SETUP(topdown)
{
	move_to_cpu(nth_cpu(0));
	skel = LOAD(driver, "in_rdpmc");
	self->slots = open_own(SLOTS(.disabled = 1));
	store(skel->maps.events, 0, self->slots);
	self->metric = open_event(RETIRING, 0, -1, self->slots);
	store(skel->maps.events, 1, self->metric);
	event_ioctl(self->slots, PERF_EVENT_IOC_ENABLE);
}

FIXTURE_TEARDOWN(topdown)
{
}

TEST_F(topdown, matches_read_syscall)
{
	int fds[] = { self->slots, self->metric };

	for (int i = 0; i < 100; i++) {
		__u32 slot = i % 2;
		__u64 before = read_event(fds[slot]).counter;
		__u64 count = bpf_count(slot);

		ASSERT_GT(count, before);
		ASSERT_LT(count, read_event(fds[slot]).counter);
		if (i % 10 == 0)
			usleep(100);
	}

	event_ioctl(self->slots, PERF_EVENT_IOC_DISABLE);
	EXPECT_EQ(bpf_count(0), read_event(self->slots).counter);
	EXPECT_EQ(bpf_count(1), read_event(self->metric).counter);
}

/* Slots are a fixed multiple of cycles.  Returns that, in tenths. */
static __u64 width(int slots, int cycles)
{
	__u64 slots_before = read_event(slots).counter;
	__u64 cycles_before = read_event(cycles).counter;

	for (int i = 0; i < 500; i++)
		read_event(slots);
	return (read_event(slots).counter - slots_before) * 10 /
	       (read_event(cycles).counter - cycles_before);
}

/* A second read between the driver's RDPMC and its clearing would count those slots twice. */
TEST_F(topdown, read_inside_a_read)
{
	int cycles = open_event(CYCLES(), 0, -1, self->slots);
	__u64 undisturbed = width(self->slots, cycles);

	attach(skel->progs.in_rdpmc);
	EXPECT_LE(width(self->slots, cycles), undisturbed + 2);
	EXPECT_GE(skel->data->seen.good + skel->data->seen.busy, 500ULL);
}

int main(int argc, char **argv)
{
	need_pmu();
	if (access("/sys/bus/event_source/devices/cpu/events/topdown-be-bound", F_OK) &&
	    access("/sys/bus/event_source/devices/cpu_core/events/topdown-be-bound", F_OK))
		ksft_exit_skip("needs Intel's topdown metrics\n");
	return test_harness_run(argc, argv);
}
