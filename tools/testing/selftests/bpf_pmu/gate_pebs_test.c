// SPDX-License-Identifier: GPL-2.0
/* Gates on Intel's precise events, whose records the driver can output without an overflow. */
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "gates.h"

#define PERIOD		20011
#define PRECISE(...)	INSTRUCTIONS(.precise_ip = 2, __VA_ARGS__)

/* Linux then reloads the counter itself, and takes an interrupt for each record. */
#define ONE_BY_ONE	.wakeup_events = 1

FIXTURE(pebs) {
};

FIXTURE_SETUP(pebs)
{
	use_gates(LOAD(gate));
	move_to_cpu(nth_cpu(0));
}

FIXTURE_TEARDOWN(pebs)
{
}

static struct perf_event_mmap_page *ring_of(int fd)
{
	return mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

TEST_F(pebs, samples_flow_inside_the_region)
{
	struct tally *tally = &gate_skel->bss->tallies[0];

	gate_event(0, open_own(PRECISE(USER_ONLY, ONE_BY_ONE, .sample_period = PERIOD)));
	spin_outside(50 * PERIOD);
	ASSERT_EQ(gate_call(ENABLE, 0), 0);
	spin_inside(50 * PERIOD);
	ASSERT_EQ(gate_call(DISABLE, 0), 0);
	spin_outside(50 * PERIOD);

	EXPECT_GE(tally->inside, 90ULL);
	EXPECT_LE(tally->inside, 110ULL);
	EXPECT_EQ(tally->outside, 0ULL);
}

/* With a period this short, the interrupt finds several records. */
TEST_F(pebs, an_event_that_the_hardware_reloads_is_refused)
{
	/* The second rules out large PEBS, but not the reload. */
	static const __u64 types[] = { PERF_SAMPLE_IP, PERF_SAMPLE_CALLCHAIN };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		int fd = open_own(PRECISE(USER_ONLY, .sample_period = 7, .sample_type = types[i],
					  .disabled = 1));
		struct perf_event_mmap_page *ring = ring_of(fd);
		int err = try_store(bpf_map__fd(gate_skel->maps.gated), i, fd);

		ASSERT_NE(ring, MAP_FAILED);
		EXPECT_EQ(err, -EOPNOTSUPP);
		event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
		spin_outside(1000);
		event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
		EXPECT_EQ(ring->data_head > 0, err < 0);
	}
}

/* Reading a reloaded event drains the buffer, with any record whose interrupt is late. */
TEST_F(pebs, a_drain_for_another_event_does_not_pass_the_gate)
{
	int other = open_own(CYCLES(.precise_ip = 2, .sample_period = 1 << 30));
	int fd = open_own(PRECISE(ONE_BY_ONE, .sample_period = PERIOD));
	struct perf_event_mmap_page *ring;

	store(gate_skel->maps.gated, 0, fd);
	ring = ring_of(fd);
	ASSERT_NE(ring, MAP_FAILED);

	while (read_event(fd).counter < 2000 * PERIOD)
		read_event(other);
	EXPECT_EQ(ring->data_head, 0ULL);

	ASSERT_EQ(gate_call(ENABLE, 0), 0);
	spin_inside(PERIOD);
	EXPECT_GT(ring->data_head, 0ULL);
}

int main(int argc, char **argv)
{
	int fd;

	need_pmu();
	fd = open_own(PRECISE(.sample_period = PERIOD, .sample_type = PERF_SAMPLE_IP));
	if (fd < 0 || !access("/sys/bus/event_source/devices/ibs_op", F_OK))
		ksft_exit_skip("needs Intel's PEBS\n");
	close(fd);
	return test_harness_run(argc, argv);
}
