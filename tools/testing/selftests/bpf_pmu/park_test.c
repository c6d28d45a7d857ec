// SPDX-License-Identifier: GPL-2.0
/* BPF_F_GATE_PARK: events that are stopped while their gate stays closed. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

#include <kselftest_harness.h>

#include "gates.h"

#define WHOLE		BPF_F_WHOLE_MAP
#define PERIOD		20011
#define SAMPLING(...)	PACED(.sample_period = PERIOD, __VA_ARGS__)

#define tally		(gate_skel->bss->tallies[0])

/* The overflow interrupts in 200 periods of work, after time enough to park. */
static long pmis_when_settled(void)
{
	long before;

	spin_ticks(4);
	spin_outside(PERIOD);
	before = count_pmis();
	spin_outside(100 * PERIOD);
	return count_pmis() - before;
}

/* The samples in 200 periods of work. */
static long samples(void)
{
	__u64 before = tally.inside;

	spin_inside(100 * PERIOD);
	return tally.inside - before;
}

#define EXPECT_RUNNING() do {			\
	long __samples = samples();		\
						\
	EXPECT_GE(__samples, 198);		\
	EXPECT_LE(__samples, 202);		\
} while (0)

FIXTURE(park) {
};

FIXTURE_SETUP(park)
{
	use_parking_gates("opener_nmi");
	move_to_cpu(nth_cpu(0));
}

FIXTURE_TEARDOWN(park)
{
}

/* The lines of the map's fdinfo that are about its gates, which come last. */
static const char *shown(void)
{
	static char text[1024];
	ssize_t size;
	int fd;

	sprintf(text, "/proc/self/fdinfo/%d", bpf_map__fd(gate_skel->maps.gated));
	fd = open(text, O_RDONLY);
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[size < 0 ? 0 : size] = 0;
	return strstr(text, "gate_") ?: text;
}

TEST_F(park, as_the_fdinfo_shows)
{
	gate_event(3, open_own(SAMPLING()));
	gate_event(7, open_own(SAMPLING()));
	ASSERT_EQ(gate_call(ENABLE, 7), 0);
	ASSERT_EQ(gate_call(ENABLE, 7), 0);
	pmis_when_settled();
	EXPECT_STREQ(shown(), "gate_count:\t0\n"
			      "gate_slot:\t3 count:0 parked:1\n"
			      "gate_slot:\t7 count:2 parked:0\n");

	ASSERT_EQ(gate_call(ENABLE, WHOLE), 0);
	EXPECT_STREQ(shown(), "gate_count:\t1\n"
			      "gate_slot:\t3 count:0 parked:0\n"
			      "gate_slot:\t7 count:2 parked:0\n");
}

TEST_F(park, until_the_gate_opens)
{
	gate_event(0, open_own(SAMPLING()));
	for (int i = 0; i < 4; i++) {
		__u64 flags = i % 2 ? WHOLE : 0;

		EXPECT_EQ(pmis_when_settled(), 0);
		gate_call(ENABLE, flags);
		EXPECT_RUNNING();
		gate_call(DISABLE, flags);
	}
	EXPECT_EQ(tally.outside, 0ULL);
}

TEST_F(park, until_the_event_is_removed)
{
	__u32 slot = 0;

	gate_event(slot, open_own(SAMPLING()));
	EXPECT_EQ(pmis_when_settled(), 0);
	ASSERT_EQ(bpf_map_delete_elem(bpf_map__fd(gate_skel->maps.gated), &slot), 0);
	EXPECT_RUNNING();
}

TEST_F(park, until_the_map_is_closed)
{
	struct bpf_map_create_opts opts = {
		.sz = sizeof(opts), .map_flags = BPF_F_SAMPLE_GATE | BPF_F_GATE_PARK,
	};
	int fd = tally_samples(open_own(SAMPLING()), 0);

	for (int preserve = 0; preserve < 2; preserve++) {
		int map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, 4, 4, 1, &opts);

		ASSERT_EQ(try_store(map, 0, fd), 0);
		EXPECT_EQ(pmis_when_settled(), 0);
		close(map);

		/* Preserved elements go when the map is freed, a little later. */
		for (int i = 0; preserve && i < 100 && !samples(); i++)
			sleep_ticks(5);
		EXPECT_RUNNING();
		opts.map_flags |= BPF_F_PRESERVE_ELEMS;
	}
}

TEST_F(park, across_switches_and_changes_of_counter)
{
	int period = PERIOD / 2 * GENERAL_PER_ROUND;
	int fd = gate_event(0, open_own(GENERAL(USER_ONLY, .sample_period = period)));
	long pmis;

	EXPECT_EQ(pmis_when_settled(), 0);
	pmis = count_pmis();
	for (int i = 0; i < 20; i++) {
		int rival = open_event(GENERAL(.pinned = 1, .sample_period = 1ULL << 44),
				       -1, nth_cpu(i % 2), -1);

		move_to_cpu(nth_cpu(i % 2));
		spin_outside(5 * PERIOD);
		close(rival);
	}
	EXPECT_EQ(count_pmis(), pmis);

	gate_call(ENABLE, 0);
	EXPECT_RUNNING();
	EXPECT_LT(read_event(fd).counter, 1ULL << 32);
}

TEST_F(park, and_the_ioctls)
{
	int fd = gate_event(0, open_own(SAMPLING()));
	__u64 period = PERIOD;

	EXPECT_EQ(pmis_when_settled(), 0);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_PERIOD, &period), 0);
	EXPECT_EQ(pmis_when_settled(), 0);

	event_ioctl(fd, PERF_EVENT_IOC_RESET);
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	gate_call(ENABLE, 0);
	EXPECT_EQ(samples(), 0);
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
	EXPECT_RUNNING();
}

/* The tick restarts such events, and would take a parked one for a slow one. */
TEST_F(park, with_a_frequency)
{
	__u64 steady, gated;

	gate_event(0, open_own(PACED(.freq = 1, .sample_freq = 2000)));
	gate_call(ENABLE, 0);
	spin_ticks(100);
	tally.outside = 0;
	spin_ticks(60);
	steady = tally.outside;
	gate_call(DISABLE, 0);

	tally.outside = 0;
	for (int i = 0; i < 30; i++) {
		spin_ticks(4);
		gate_call(ENABLE, 0);
		spin_ticks(2);
		gate_call(DISABLE, 0);
	}
	gated = tally.outside;

	EXPECT_GT(gated, steady / 2);
	EXPECT_LT(gated, steady * 2);
	spin_ticks(4);
	EXPECT_EQ(pmis_when_settled(), 0);
}

/* Its period is so short that perf throttles it within every tick. */
TEST_F(park, while_throttled)
{
	gate_event(0, open_own(PACED(.sample_period = 16)));
	for (int i = 0; i < 10; i++) {
		spin_ticks(4);
		tally.outside = 0;
		gate_call(ENABLE, 0);
		spin_ticks(4);
		gate_call(DISABLE, 0);
		EXPECT_GT(tally.outside, 0ULL);
	}
}

TEST_F(park, not_events_whose_count_is_read)
{
	int leader = gate_event(0, open_own(SAMPLING()));
	int member = open_event(GENERAL(USER_ONLY), 0, -1, leader);

	EXPECT_GE(pmis_when_settled(), 200);
	close(member);
	EXPECT_EQ(pmis_when_settled(), 0);

	gate_event(1, open_own(SAMPLING(.sample_type = PERF_SAMPLE_READ)));
	EXPECT_GE(pmis_when_settled(), 200);
	EXPECT_EQ(tally.outside, 0ULL);
}

TEST_F(park, stops_a_clock)
{
	int fds[] = {
		gate_event(0, open_own(EVENT(SOFTWARE, SW_CPU_CLOCK, .sample_period = 400000))),
		gate_event(1, open_own(EVENT(SOFTWARE, SW_TASK_CLOCK, .sample_period = 400000))),
	};

	spin_ticks(20);
	for (int i = 0; i < 2; i++) {
		__u64 parked = read_event(fds[i]).counter;

		sleep_ticks(5);
		spin_ticks(2);
		EXPECT_EQ(read_event(fds[i]).counter, parked);

		gate_call(ENABLE, i);
		spin_ticks(2);
		EXPECT_GT(read_event(fds[i]).counter, parked);
	}
}

/* Nothing but the IPI restarts a CPU's event while one task keeps it busy. */
TEST_F(park, until_an_nmi_on_another_cpu_opens)
{
	long pmis;

	gate_event(0, open_event(SAMPLING(), -1, nth_cpu(1), -1));
	keep_busy(nth_cpu(1));
	do {
		pmis = count_pmis();
		sleep_ticks(20);
	} while (count_pmis() != pmis);
	EXPECT_EQ(tally.inside, 0ULL);

	attach_to_event(gate_skel->progs.opener_nmi, open_own(SAMPLING()));
	spin_outside(PERIOD);
	ASSERT_GT(gate_skel->bss->opens, 0ULL);
	for (int i = 0; i < 200 && tally.inside < 100; i++)
		sleep_ticks(1);
	EXPECT_GE(tally.inside, 100ULL);
}

static bool set_online(int cpu, const char *state)
{
	char path[64];
	bool done;
	int fd;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	fd = open(path, O_WRONLY);
	done = write(fd, state, 1) == 1;
	close(fd);
	return done;
}

TEST_F(park, on_a_cpu_that_goes_offline)
{
	gate_event(0, open_own(SAMPLING()));
	move_to_cpu(nth_cpu(1));
	EXPECT_EQ(pmis_when_settled(), 0);
	move_to_cpu(nth_cpu(0));

	ASSERT_TRUE(set_online(nth_cpu(1), "0"));
	EXPECT_EQ(gate_call(ENABLE, WHOLE), 0);
	EXPECT_RUNNING();
	ASSERT_TRUE(set_online(nth_cpu(1), "1"));
}

/*
 * A workload that is 5% inside regions shorter than the period.  Each worker has
 * an event and a slot of its own, so that their waits overlap.
 */
#define WORKERS		16
#define REGIONS		200
#define REGION		(PERIOD * 3 / 8)	/* rounds: 3/4 of a period */

struct worker {
	pthread_t thread;
	unsigned int slot;
	bool gated;
	int ticks_apart;
};

/* The gaps between regions that took under a tick.  An emulator can be slower. */
static atomic_int short_gaps;

static void *work(void *arg)
{
	struct worker *worker = arg;
	unsigned int seed = worker->slot;
	int fd = open_own(SAMPLING());
	long tick = tick_ns();

	move_to_cpu(nth_cpu(worker->slot % 2));
	if (worker->gated)
		gate_event(worker->slot, fd);
	else
		tally_samples(fd, 1);

	for (int i = 0; i < REGIONS; i++) {
		long start = now_ns();

		if (worker->ticks_apart)
			sleep_ticks(worker->ticks_apart);
		/* Of uneven length, lest the work beat with the period. */
		spin_outside(17 * REGION + rand_r(&seed) % (4 * REGION));
		gate_call(ENABLE, worker->slot);
		short_gaps += worker->gated && now_ns() - start < tick;
		spin_inside(REGION);
		gate_call(DISABLE, worker->slot);
	}
	return NULL;
}

/* Returns the overflow interrupts that it took. */
static long run_workers(bool gated, int ticks_apart)
{
	struct worker workers[WORKERS];
	long pmis = count_pmis();

	for (int i = 0; i < WORKERS; i++) {
		workers[i] = (struct worker){ .slot = i, .gated = gated,
					      .ticks_apart = ticks_apart };
		pthread_create(&workers[i].thread, NULL, work, &workers[i]);
		/* A worker that waited for a CPU would have time to park. */
		if (!ticks_apart)
			pthread_join(workers[i].thread, NULL);
	}
	for (int i = 0; ticks_apart && i < WORKERS; i++)
		pthread_join(workers[i].thread, NULL);

	return count_pmis() - pmis;
}

/* Returns the gated run's interrupts, in percent of the ungated run's. */
static long check_share(struct __test_metadata *_metadata, int ticks_apart)
{
	long ungated = run_workers(false, ticks_apart);
	long gated = run_workers(true, ticks_apart);
	__u64 due = gate_skel->bss->tallies[1].inside;

	TH_LOG("%llu samples inside of %llu due, %llu in the gate's calls; %ld of %ld interrupts",
	       tally.inside, due, tally.elsewhere, gated, ungated);
	EXPECT_GE(due, 2000ULL);
	EXPECT_GE(tally.inside * 10, due * 9);
	EXPECT_LE(tally.inside * 10, due * 11);
	EXPECT_EQ(tally.outside, 0ULL);
	EXPECT_LT(tally.elsewhere, due / 10);

	return gated * 100 / ungated;
}

TEST_F(park, close_regions_get_their_share)
{
	long interrupts = check_share(_metadata, 0);
	int percent_short = short_gaps * 100 / (WORKERS * REGIONS);

	/* Nothing may park in those. */
	TH_LOG("%d%% of the gaps were short", percent_short);
	EXPECT_GT(interrupts, percent_short * 9 / 10);
}

TEST_F(park, distant_regions_get_their_share)
{
	EXPECT_LT(check_share(_metadata, 10), 20);
}

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
