// SPDX-License-Identifier: GPL-2.0
/* The generic path: which events take it, and reads that interrupt an update. */
#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"
#include "driver.h"
#include "driver.skel.h"

#define seen		(skel->data->seen)

static struct driver_bpf *skel;

static int watch(int fd)
{
	store(skel->maps.events, 0, fd);
	return fd;
}

TEST(clock_being_scheduled_in)
{
	struct bpf_perf_event_value value;
	int fd;

	skel = LOAD(driver, "in_clock_add");
	fd = watch(open_own(EVENT(SOFTWARE, SW_CPU_CLOCK)));
	attach(skel->progs.in_clock_add);
	for (int i = 0; i < 5; i++)
		usleep(100000);

	/* It must not have counted even one of the sleeps. */
	value = read_event(fd);
	EXPECT_LT(value.counter, value.enabled + 50000000);
	EXPECT_GE(seen.good + seen.busy, 5ULL);
}

/* The rest needs x86's NMIs and direct reads. */
#ifdef __x86_64__

#define NMI_PERIOD	2503

/* No x86 driver gives this field a meaning, so it stands for a feature yet to come. */
#define UNKNOWN_FEATURE	.config3 = 1

/* read(2) updates the count and the times, and NMIs land all over both. */
static void read_under_nmis(struct __test_metadata *_metadata, struct perf_event_attr attr)
{
	int fd, nmis;

	move_to_cpu(nth_cpu(0));
	skel = LOAD(driver, "in_overflow");
	fd = watch(open_event(attr, -1, nth_cpu(0), -1));
	nmis = open_own(INSTRUCTIONS(.sample_period = NMI_PERIOD));
	attach_to_event(skel->progs.in_overflow, nmis);
	while (seen.good + seen.busy + seen.other_errors < 3000)
		read_event(fd);
	event_ioctl(nmis, PERF_EVENT_IOC_DISABLE);

	TH_LOG("%llu counts, %llu refusals", seen.good, seen.busy);
	EXPECT_EQ(seen.other_errors, 0ULL);
	EXPECT_GT(seen.good, seen.busy);
	EXPECT_EQ(seen.times_differed, 0ULL);
}

/* This clock keeps a fixed distance from its time enabled. */
TEST(nmi_in_the_update_of_a_clock)
{
	read_under_nmis(_metadata, EVENT(SOFTWARE, SW_CPU_CLOCK));
	EXPECT_LE(seen.floor, seen.ceiling);
}

TEST(nmi_in_the_update_of_a_counter)
{
	read_under_nmis(_metadata, INSTRUCTIONS(UNKNOWN_FEATURE));
	EXPECT_EQ(seen.pace.overflows, seen.good);
	EXPECT_LT(seen.pace.most_lost, NMI_PERIOD / 4);
}

TEST(nmi_in_the_update_of_a_software_events_times)
{
	read_under_nmis(_metadata, EVENT(SOFTWARE, SW_PAGE_FAULTS));
}

static bool is_read_by_its_driver(struct __test_metadata *_metadata,
				  struct perf_event_attr attr)
{
	int fd = watch(open_own(attr));
	__u64 before = read_event(fd).counter;

	skel->bss->driver_reads = 0;
	run(skel->progs.read_now);
	EXPECT_GE((__u64)skel->bss->count, before);
	EXPECT_LE((__u64)skel->bss->count, read_event(fd).counter);
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);

	return skel->bss->driver_reads;
}

TEST(only_known_events_are_read_directly)
{
	/* Instructions, as both vendors number them. */
	struct perf_event_attr raw = { .type = PERF_TYPE_RAW, .config = 0xc0 };

	skel = LOAD(driver, "count_driver_reads");
	skel->bss->thread = gettid();
	attach(skel->progs.count_driver_reads);

	EXPECT_FALSE(is_read_by_its_driver(_metadata, CYCLES()));
	EXPECT_FALSE(is_read_by_its_driver(_metadata, INSTRUCTIONS(USER_ONLY)));
	EXPECT_FALSE(is_read_by_its_driver(_metadata, BRANCHES(.exclude_guest = 1)));
	EXPECT_FALSE(is_read_by_its_driver(_metadata, BRANCHES(.exclude_host = 1)));
	EXPECT_FALSE(is_read_by_its_driver(_metadata, CYCLES(.sample_period = 1000000)));
	EXPECT_FALSE(is_read_by_its_driver(_metadata, raw));

	EXPECT_TRUE(is_read_by_its_driver(_metadata, CYCLES(UNKNOWN_FEATURE)));
}

#endif /* __x86_64__ */

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
