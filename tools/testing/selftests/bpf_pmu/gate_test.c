// SPDX-License-Identifier: GPL-2.0
/* BPF_F_SAMPLE_GATE: which samples flow, and the errors. */
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "gates.h"
#include "probes.h"

#define WHOLE		BPF_F_WHOLE_MAP
#define PERIOD		20011
#define SAMPLING(...)	PACED(.sample_period = PERIOD, __VA_ARGS__)
#define TIMER		EVENT(SOFTWARE, SW_CPU_CLOCK, USER_ONLY, .sample_period = 400000)

#define tally		(gate_skel->bss->tallies[0])

static bool by_timer;

/*
 * A virtual machine's timer can be milliseconds late, so work until a twin with no gate has its
 * samples.  Each task opens its own: an inherited event lacks the cookie that chooses the tally.
 */
static void spin_past_timers(void)
{
	__u64 *samples = &gate_skel->bss->tallies[1].inside, enough = *samples + 10;
	int twin = tally_samples(open_own(TIMER), 1);

	while (__atomic_load_n(samples, __ATOMIC_RELAXED) < enough)
		spin_inside(PERIOD);
	ioctl(twin, PERF_EVENT_IOC_DISABLE, 0);
}

/* Does a stretch of work get samples? */
static bool sampled(void)
{
	__u64 before = tally.inside;

	if (by_timer)
		spin_past_timers();
	else
		spin_inside(100 * PERIOD);
	return tally.inside != before;
}

static void load(const char *program)
{
	use_gates(LOAD(gate, program));
	move_to_cpu(nth_cpu(0));
}

/* A counter and a timer, behind their own gate and behind the map's. */
FIXTURE(gate) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(gate) {
	bool timer;
	__u64 flags;
};

FIXTURE_VARIANT_ADD(gate, counter_by_slot) { false, 3 };
FIXTURE_VARIANT_ADD(gate, counter_by_map) { false, WHOLE };
FIXTURE_VARIANT_ADD(gate, timer_by_slot) { true, 3 };
FIXTURE_VARIANT_ADD(gate, timer_by_map) { true, WHOLE };

FIXTURE_SETUP(gate)
{
	load(NULL);
	by_timer = variant->timer;
	self->attr = by_timer ? TIMER : SAMPLING();
}

FIXTURE_TEARDOWN(gate)
{
}

TEST_F(gate, regions_nest)
{
	gate_event(3, open_own(self->attr));
	EXPECT_FALSE(sampled());

	ASSERT_EQ(gate_call(ENABLE, variant->flags), 0);
	ASSERT_EQ(gate_call(ENABLE, variant->flags), 0);
	ASSERT_EQ(gate_call(DISABLE, variant->flags), 0);
	EXPECT_TRUE(sampled());
	ASSERT_EQ(gate_call(DISABLE, variant->flags), 0);

	spin_ticks(10);
	EXPECT_EQ(tally.outside, 0ULL);
}

TEST_F(gate, disable_without_enable_changes_nothing)
{
	gate_event(3, open_own(self->attr));
	EXPECT_EQ(gate_call(DISABLE, variant->flags), -EALREADY);
	EXPECT_FALSE(sampled());

	ASSERT_EQ(gate_call(ENABLE, variant->flags), 0);
	EXPECT_TRUE(sampled());
}

TEST_F(gate, reset)
{
	gate_event(3, open_own(self->attr));
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(gate_call(ENABLE, variant->flags), 0);

	EXPECT_EQ(gate_call(RESET, variant->flags), 3);
	EXPECT_FALSE(sampled());
	EXPECT_EQ(gate_call(RESET, variant->flags), 0);
}

static void *spin_in_thread(void *result)
{
	move_to_cpu(nth_cpu(1));
	*(bool *)result = sampled();
	return NULL;
}

static bool thread_is_sampled(void)
{
	bool result = false;
	pthread_t thread;

	if (!pthread_create(&thread, NULL, spin_in_thread, &result))
		pthread_join(thread, NULL);
	return result;
}

static bool child_is_sampled(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!sampled());
	return waitpid(child, &status, 0) == child && !status;
}

TEST_F(gate, children_follow_their_parent)
{
	self->attr.inherit = 1;
	gate_event(3, open_own(self->attr));
	EXPECT_EQ(gate_call(READ, 3), -EOPNOTSUPP);
	EXPECT_FALSE(thread_is_sampled());
	EXPECT_FALSE(child_is_sampled());

	ASSERT_EQ(gate_call(ENABLE, variant->flags), 0);
	EXPECT_TRUE(thread_is_sampled());
	EXPECT_TRUE(child_is_sampled());
}

TEST(regions_overlap_on_two_cpus)
{
	load(NULL);
	for (int n = 0; n < 2; n++)
		gate_event(nth_cpu(n), open_event(SAMPLING(), -1, nth_cpu(n), -1));

	ASSERT_EQ(gate_call(ENABLE, WHOLE), 0);
	move_to_cpu(nth_cpu(1));
	ASSERT_EQ(gate_call(ENABLE, WHOLE), 0);
	move_to_cpu(nth_cpu(0));
	ASSERT_EQ(gate_call(DISABLE, WHOLE), 0);
	EXPECT_TRUE(sampled());

	move_to_cpu(nth_cpu(1));
	EXPECT_TRUE(sampled());
	ASSERT_EQ(gate_call(DISABLE, WHOLE), 0);
	EXPECT_FALSE(sampled());
	move_to_cpu(nth_cpu(0));
	EXPECT_FALSE(sampled());
}

TEST(slots_and_map_count_apart)
{
	load(NULL);
	for (int n = 0; n < 2; n++)
		gate_event(nth_cpu(n), open_event(SAMPLING(), -1, nth_cpu(n), -1));

	ASSERT_EQ(gate_call(ENABLE, BPF_F_CURRENT_CPU), 0);
	EXPECT_EQ(gate_call(DISABLE, WHOLE), -EALREADY);
	EXPECT_EQ(gate_call(RESET, WHOLE), 0);
	EXPECT_TRUE(sampled());

	move_to_cpu(nth_cpu(1));
	EXPECT_FALSE(sampled());
	EXPECT_EQ(gate_call(DISABLE, BPF_F_CURRENT_CPU), -EALREADY);
	EXPECT_EQ(gate_call(DISABLE, nth_cpu(0)), 0);
}

/* This one has no program, and raises no interrupt. */
TEST(nothing_reaches_the_ring_buffer)
{
	int fd = open_own(EVENT(SOFTWARE, SW_CONTEXT_SWITCHES, .sample_period = 1));
	struct perf_event_mmap_page *page;

	load(NULL);
	store(gate_skel->maps.gated, 0, fd);
	page = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(page, MAP_FAILED);

	for (int i = 0; i < 10; i++)
		sleep_ticks(1);
	EXPECT_EQ(page->data_head, 0ULL);
	EXPECT_GE(read_event(fd).counter, 10ULL);

	ASSERT_EQ(gate_call(ENABLE, 0), 0);
	sleep_ticks(1);
	EXPECT_GT(page->data_head, 0ULL);
}

TEST(other_maps_gate_nothing)
{
	load(NULL);
	store(gate_skel->maps.plain, 0, tally_samples(open_own(SAMPLING()), 0));

	EXPECT_TRUE(sampled());
	EXPECT_EQ(gate_call(ENABLE_IN_PLAIN_MAP, 0), -EOPNOTSUPP);
	EXPECT_EQ(gate_call(ENABLE_IN_PLAIN_MAP, WHOLE), -EOPNOTSUPP);
	EXPECT_EQ(gate_call(ENABLE_IN_ARRAY, WHOLE), -EOPNOTSUPP);
}

/*
 * The twin has no gate.  Over any stretch, two events of one period differ by one sample for their
 * phases, and by one more for the order of their handlers.  So a region lasts for a number of the
 * twin's samples, however fast either CPU is.
 */
TEST(another_cpu_gets_its_share)
{
	struct perf_event_attr attr = PACED(.sample_period = 100003);
	__u64 *twin;

	load(NULL);
	twin = &gate_skel->bss->tallies[1].in_region;
	keep_busy(nth_cpu(1));
	gate_event(0, open_event(attr, -1, nth_cpu(1), -1));
	tally_samples(open_event(attr, -1, nth_cpu(1), -1), 1);

	for (int i = 0; i < 10; i++) {
		tally.in_region = 0;
		*twin = 0;
		ASSERT_EQ(gate_call(ENABLE, WHOLE), 0);
		__atomic_store_n(&gate_skel->bss->in_region, 1, __ATOMIC_SEQ_CST);
		while (__atomic_load_n(twin, __ATOMIC_RELAXED) < 50)
			sleep_ticks(1);
		__atomic_store_n(&gate_skel->bss->in_region, 0, __ATOMIC_SEQ_CST);
		ASSERT_EQ(gate_call(DISABLE, WHOLE), 0);

		sleep_ticks(3);
		EXPECT_LE(llabs((__s64)(tally.in_region - *twin)), 2);
	}
}

/* Elsewhere an overflow is no NMI. */
#ifdef __x86_64__
TEST(a_region_with_interrupts_off_gets_its_share)
{
	long percent;

	load("region");
	keep_busy(nth_cpu(1));
	percent = percent_kept(nth_cpu(1), nth_cpu(1));
	EXPECT_GE(percent, 90);
	EXPECT_LE(percent, 110);
}
#endif

TEST(bad_arguments)
{
	struct bpf_map_create_opts opts = { .sz = sizeof(opts), .map_flags = BPF_F_SAMPLE_GATE };

	load(NULL);
	for (enum gate_call call = ENABLE; call <= RESET; call++) {
		EXPECT_EQ(gate_call(call, 0), -ENOENT);
		EXPECT_EQ(gate_call(call, SLOTS), -E2BIG);
		EXPECT_EQ(gate_call(call, 1ULL << 32), -EINVAL);
		EXPECT_EQ(gate_call(call, WHOLE | 1), -EINVAL);
	}
	EXPECT_EQ(bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, 4, 4, 1, &opts), -EINVAL);
	EXPECT_EQ(bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, NULL, 4, 4, 1, &opts), -EINVAL);
	opts.map_flags = BPF_F_GATE_PARK;
	EXPECT_EQ(bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, 4, 4, 1, &opts), -EINVAL);
	EXPECT_EQ(bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, 4, 4, 1, &opts), -EINVAL);
}

TEST(events_that_are_refused)
{
	int fd = open_own(SAMPLING()), map;

	load(NULL);
	map = bpf_map__fd(gate_skel->maps.gated);
	EXPECT_EQ(try_store(map, 0, open_own(INSTRUCTIONS())), -EOPNOTSUPP);
	EXPECT_EQ(try_store(map, 0, open_own(EVENT(SOFTWARE, SW_BPF_OUTPUT, .sample_period = 1))),
		  -EOPNOTSUPP);

	/* The refusal must leave the event behind its first gate. */
	gate_event(0, fd);
	EXPECT_EQ(try_store(map, 1, fd), -EBUSY);
	EXPECT_FALSE(sampled());
	EXPECT_EQ(gate_call(ENABLE, 0), 0);
	EXPECT_TRUE(sampled());
}

FIXTURE(from) {
};

FIXTURE_VARIANT(from) {
	const char *kind;
};

FIXTURE_VARIANT_ADD(from, fentry) { "fentry" };
FIXTURE_VARIANT_ADD(from, kprobe) { "kprobe" };
FIXTURE_VARIANT_ADD(from, kretprobe) { "kretprobe" };
FIXTURE_VARIANT_ADD(from, tracepoint) { "tracepoint" };

FIXTURE_SETUP(from)
{
}

FIXTURE_TEARDOWN(from)
{
}

TEST_F(from, probe)
{
	const struct probe_kind *kind = find_probe_kind(variant->kind);

	load(probe_name("opener", kind));
	gate_event(0, open_own(SAMPLING()));
	attach(find_program(gate_skel->obj, probe_name("opener", kind)));
	spin_ticks(4);

	hit(kind->site);
	EXPECT_TRUE(sampled());
	EXPECT_EQ(tally.outside, 0ULL);
}

static void uprobe_target(void)
{
}

TEST(from_a_uprobe)
{
	void (*target)(void) = uprobe_target;

	load("opener_uprobe");
	gate_event(0, open_own(SAMPLING()));
	attach(gate_skel->progs.opener_uprobe);
	spin_ticks(4);

	/* Keep the call from being inlined. */
	asm("" : "+r" (target));
	target();
	EXPECT_TRUE(sampled());
	EXPECT_EQ(tally.outside, 0ULL);
}

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
