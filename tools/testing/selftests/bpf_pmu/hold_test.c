// SPDX-License-Identifier: GPL-2.0
/* BPF_F_BRANCH_AT_PROBE: snapshots as of the probe, and the hold behind them. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "gates.h"
#include "hold.h"
#include "probes.h"
#include "snapshot.h"
#include "hold.skel.h"

#ifdef __x86_64__

#define ALL_ANY		(BRANCH(KERNEL) | BRANCH(USER) | BRANCH(ANY))
#define MAX_LINKS	36

/* An interrupt or a return thunk's stuffing can spoil one attempt, but not all. */
#define ATTEMPTS	20
#define MOST		15

static struct hold_bpf *skel;

static void use(struct hold_bpf *loaded)
{
	skel = loaded;
	skel->bss->thread = gettid();
	move_to_cpu(nth_cpu(0));
}

static struct bpf_link *attach_named(const char *name)
{
	return attach(find_program(skel->obj, name));
}

/* Did the recorder stop before the probe had taken a branch of its own? */
static bool is_as_of_probe(const struct snapshot *snapshot, enum site site)
{
	static struct range dispatch;
	int n = snapshot->ret / ENTRY_SIZE;

	if (n < 2)
		return false;

	/* A debugging kernel takes any number of branches before this one. */
	if (site == AT_TRACEPOINT) {
		dispatch = dispatch.start ? dispatch : kernel_function("bpf_trace_run2");
		return within(dispatch, snapshot->entries[0].to);
	}

	/* The patched call, or a return thunk. */
	return count_waste(site, snapshot->entries, n) <= 1;
}

static int times_as_of_probe(struct snapshot *snapshot, enum site site)
{
	int times = 0;

	for (int i = 0; i < ATTEMPTS; i++) {
		snapshot->ret = 0;
		hit(site);
		times += is_as_of_probe(snapshot, site);
	}
	return times;
}

static bool both_snapshots_agree(void)
{
	return !memcmp(&skel->bss->early_result, &skel->bss->late_result,
		       sizeof(struct snapshot));
}

/* Every kind of probe that can hold. */
FIXTURE(probe) {
	const struct probe_kind *kind;
	const char *late, *plain;
};

FIXTURE_VARIANT(probe) {
	const char *kind;
};

FIXTURE_VARIANT_ADD(probe, fentry) { "fentry" };
FIXTURE_VARIANT_ADD(probe, fexit) { "fexit" };
FIXTURE_VARIANT_ADD(probe, kprobe) { "kprobe" };
FIXTURE_VARIANT_ADD(probe, kretprobe) { "kretprobe" };
FIXTURE_VARIANT_ADD(probe, kprobe_multi) { "kprobe_multi" };
FIXTURE_VARIANT_ADD(probe, kretprobe_multi) { "kretprobe_multi" };
FIXTURE_VARIANT_ADD(probe, kprobe_session) { "kprobe_session" };
FIXTURE_VARIANT_ADD(probe, kprobe_session_return) { "kprobe_session_return" };
FIXTURE_VARIANT_ADD(probe, raw_tracepoint) { "raw_tracepoint" };
#ifdef HAVE_TRACING_MULTI
FIXTURE_VARIANT_ADD(probe, fsession) { "fsession" };
FIXTURE_VARIANT_ADD(probe, fsession_return) { "fsession_return" };
FIXTURE_VARIANT_ADD(probe, fentry_multi) { "fentry_multi" };
FIXTURE_VARIANT_ADD(probe, fexit_multi) { "fexit_multi" };
FIXTURE_VARIANT_ADD(probe, fsession_multi) { "fsession_multi" };
FIXTURE_VARIANT_ADD(probe, fsession_multi_return) { "fsession_multi_return" };
#endif

FIXTURE_SETUP(probe)
{
	self->kind = find_probe_kind(variant->kind);
	self->late = probe_name("late", self->kind);
	self->plain = probe_name("plain", self->kind);
}

FIXTURE_TEARDOWN(probe)
{
}

TEST_F(probe, loses_nothing_to_its_program)
{
	use(LOAD(hold, self->late));
	attach_named(self->late);

	hit(self->kind->site);
	EXPECT_EQ(skel->bss->late_result.ret, -ENOENT);
	EXPECT_FALSE(skel->bss->late_is_held);

	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, self->kind->site), MOST);
	EXPECT_TRUE(both_snapshots_agree());
	EXPECT_TRUE(skel->bss->late_is_held);
}

/* In either order, the other program works, and the hold leaves with its own. */
TEST_F(probe, shares_its_function)
{
	struct snapshot *plain;

	use(LOAD(hold, self->late, self->plain));
	plain = &skel->bss->plain_result;
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);

	for (int late_first = 0; late_first < 2; late_first++) {
		struct bpf_link *first = attach_named(late_first ? self->late : self->plain);
		struct bpf_link *second = attach_named(late_first ? self->plain : self->late);

		EXPECT_GE(times_as_of_probe(&skel->bss->late_result, self->kind->site), MOST);
		EXPECT_GT(plain->ret, 0);

		bpf_link__destroy(late_first ? first : second);
		EXPECT_EQ(times_as_of_probe(plain, self->kind->site), 0);
		EXPECT_GT(plain->ret, 0);
		bpf_link__destroy(late_first ? second : first);
	}
}

TEST_F(probe, refuses_nested_probes)
{
	use(LOAD(hold, self->late, "nested_plain", "nested_flagged"));
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	attach_named(self->late);
	attach_named("nested_plain");
	attach_named("nested_flagged");

	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, self->kind->site), MOST);
	EXPECT_TRUE(both_snapshots_agree());
	EXPECT_GE(skel->bss->intruders.refused, 2ULL);
	EXPECT_EQ(skel->bss->intruders.served, 0ULL);
}

/*
 * Overflows land all over the probe.  They must not restart the recorder under
 * it, and those that land after it must find the recorder running.
 */
TEST_F(probe, coexists_with_branch_sampling)
{
	int spoilt = 0;

	use(LOAD(hold, self->late, "check_sample"));
	skel->bss->loop_start = (__u64)spin_inside;
	skel->bss->loop_end = (__u64)spin_outside;
	attach_to_event(skel->progs.check_sample,
			open_own(LBR_EVENT(ALL_ANY, .sample_period = 30011)));
	attach_named(self->late);

	for (int i = 0; i < 5000; i++) {
		hit(self->kind->site);
		spoilt += !both_snapshots_agree();
		spin_inside(2000);
	}

	EXPECT_EQ(spoilt, 0);
	EXPECT_GT(skel->bss->fresh_samples, 200ULL);
	/* An overflow in the very return from an interrupt has that as newest. */
	EXPECT_LT(skel->bss->stale_samples, skel->bss->fresh_samples / 50);
	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, self->kind->site), MOST);
}

static bool stop;

static void *hit_until_stopped(void *site)
{
	skel->bss->thread = gettid();
	move_to_cpu(nth_cpu(1));
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED))
		hit((long)site);
	return NULL;
}

/* The other CPU spends nearly all of its time in the hold. */
static pthread_t start_hitting(enum site site)
{
	pthread_t thread;

	skel->data->rounds = 20000;
	pthread_create(&thread, NULL, hit_until_stopped, (void *)(long)site);
	return thread;
}

/* Leaves the caller in that thread's place. */
static void stop_hitting(pthread_t thread)
{
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	skel->bss->thread = gettid();
	move_to_cpu(nth_cpu(1));
}

TEST_F(probe, can_be_detached_while_it_holds)
{
	pthread_t thread;

	use(LOAD(hold, self->late));
	ASSERT_GE(open_event(LBR_EVENT(ALL_ANY), -1, nth_cpu(1), -1), 0);
	thread = start_hitting(self->kind->site);
	for (int i = 0; i < 5; i++) {
		struct bpf_link *link = attach_named(self->late);

		while (!__atomic_load_n(&skel->bss->in_late, __ATOMIC_RELAXED))
			;
		bpf_link__destroy(link);
	}
	stop_hitting(thread);

	attach_named(self->late);
	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, self->kind->site), MOST);
}

TEST_F(probe, leaves_a_call_stack_running)
{
	if (!lbr_has_call_stack())
		SKIP(return, "the LBR has no call-stack mode");

	use(LOAD(hold, self->late));
	ASSERT_GE(open_own(LBR_EVENT(BRANCH(USER) | BRANCH(CALL_STACK), USER_ONLY)), 0);
	attach_named(self->late);

	for (int i = 0; i < 50; i++) {
		hit(self->kind->site);
		ASSERT_GT(skel->bss->late_result.ret, 0);
		ASSERT_LE(skel->bss->late_result.ret, 3 * ENTRY_SIZE);
	}
}

TEST_F(probe, survives_events_that_come_and_go)
{
	pthread_t thread;
	int fd = -1;

	use(LOAD(hold, self->late));
	attach_named(self->late);
	thread = start_hitting(self->kind->site);
	for (int i = 0; i < 50; i++) {
		close(fd);
		fd = open_event(LBR_EVENT(ALL_ANY), -1, nth_cpu(1), -1);
		usleep(3000);
		/* Stops and restarts the PMU, with the recorder still in use. */
		close(open_event(BRANCHES(), -1, nth_cpu(1), -1));
	}
	stop_hitting(thread);

	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, self->kind->site), MOST);
}

TEST(nmi_in_a_hold_is_refused)
{
	int spoilt = 0;

	use(LOAD(hold, "late_fexit", "in_nmi"));
	skel->data->rounds = 10000;
	attach_to_event(skel->progs.in_nmi, open_own(LBR_EVENT(ALL_ANY, .sample_period = 50021)));
	attach(skel->progs.late_fexit);

	while (skel->bss->intruders.refused + skel->bss->intruders.served < 200) {
		hit(AT_EXIT);
		spoilt += !both_snapshots_agree();
	}
	EXPECT_EQ(spoilt, 0);
	EXPECT_EQ(skel->bss->intruders.served, 0ULL);
	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, AT_EXIT), MOST);
}

static void check_ordinary(struct __test_metadata *_metadata, enum site site)
{
	hit(site);
	EXPECT_GT(skel->bss->early_result.ret, 0);
	EXPECT_GT(skel->bss->late_result.ret, 0);
	EXPECT_FALSE(both_snapshots_agree());
	EXPECT_FALSE(skel->bss->late_is_held);
}

TEST(a_tracepoint_takes_the_ordinary_snapshot)
{
	use(LOAD(hold, "late_tracepoint"));
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	attach(skel->progs.late_tracepoint);
	check_ordinary(_metadata, AT_TRACEPOINT);
}

TEST(so_does_a_phase_with_a_sleepable_program)
{
	struct bpf_link *link;

	use(LOAD(hold, "late_fentry", "plain_sleepable"));
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	attach(skel->progs.late_fentry);
	link = attach(skel->progs.plain_sleepable);
	check_ordinary(_metadata, AT_ENTRY);

	bpf_link__destroy(link);
	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, AT_ENTRY), MOST);
}

/* Returns the value that it had. */
static char set_the_switch(struct __test_metadata *_metadata, char value)
{
	int fd = open("/proc/sys/kernel/bpf_branch_at_probe", O_RDWR);
	char before;

	ASSERT_EQ(pread(fd, &before, 1, 0), 1);
	ASSERT_EQ(pwrite(fd, &value, 1, 0), 1);
	close(fd);
	return before;
}

/* What counts is the switch as the program is loaded. */
TEST(the_switch_stands_for_the_flag)
{
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	for (int on = 0; on < 2; on++) {
		char before = set_the_switch(_metadata, '0' + on);
		struct bpf_link *link;
		int times;

		use(LOAD(hold, "plain_kretprobe_multi"));
		set_the_switch(_metadata, before);
		link = attach(skel->progs.plain_kretprobe_multi);
		times = times_as_of_probe(&skel->bss->plain_result, AT_EXIT);
		EXPECT_TRUE(on ? times >= MOST : !times);
		bpf_link__destroy(link);
	}
}

/* All kretprobe.multi links can share the code that replaces a return address. */
TEST(another_functions_return_does_not_hold)
{
	use(LOAD(hold, "late_sleep_kretprobe_multi", "plain_kretprobe_multi"));
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	attach(skel->progs.late_sleep_kretprobe_multi);
	attach(skel->progs.plain_kretprobe_multi);

	EXPECT_EQ(times_as_of_probe(&skel->bss->plain_result, AT_EXIT), 0);
	EXPECT_GT(skel->bss->plain_result.ret, 0);
}

TEST(a_kprobe_holds_among_other_kinds)
{
	use(LOAD(hold, "late_kprobe", "plain_kprobe_multi", "plain_fentry", "plain_fexit"));
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	attach(skel->progs.plain_fentry);
	attach(skel->progs.late_kprobe);
	attach(skel->progs.plain_kprobe_multi);
	attach(skel->progs.plain_fexit);

	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, AT_ENTRY), MOST);
	EXPECT_GT(skel->bss->plain_result.ret, 0);
}

TEST(a_full_trampoline_holds)
{
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	for (int i = 0; i < MAX_LINKS / 2; i++) {
		use(LOAD(hold, "late_fentry", "late_fexit"));
		attach(skel->progs.late_fentry);
		attach(skel->progs.late_fexit);
	}
	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, AT_EXIT), MOST);
}

/* The take clobbers three registers that hold arguments and the result. */
TEST(arguments_and_results_survive)
{
	static const char * const names[] = {
		"late_write_fentry", "late_write_fexit", "late_write_kprobe",
		"late_write_kretprobe", "late_write_kprobe_multi", "late_write_kretprobe_multi",
	};
	int fd = memfd_create("hold", 0);
	char seen[8] = "";

	use(LOAD(hold, names[0], names[1], names[2], names[3], names[4], names[5]));
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	for (int i = 0; i < 6; i++) {
		attach_named(names[i]);
		ASSERT_EQ(pwrite(fd, "abcdef" + i, 1, 5 - i), 1);
	}
	ASSERT_EQ(pread(fd, seen, sizeof(seen), 0), 6);
	EXPECT_STREQ(seen, "fedcba");
	EXPECT_TRUE(both_snapshots_agree());
}

static void *sleep_long(void *seconds)
{
	skel->bss->thread = gettid();
	move_to_cpu(nth_cpu(1));
	sleep((long)seconds);
	return NULL;
}

/* The trampolines are still on the sleeper's stack when their programs go. */
static void detach_in_sleep(struct __test_metadata *_metadata, const char *return_probe)
{
	struct range entry = kernel_function("__x64_sys_clock_nanosleep");
	struct range sleeper = kernel_function("hrtimer_nanosleep");
	struct range caller = kernel_function("common_nsleep");
	struct bpf_link *fexit, *kretprobe;
	bool unwound = false;
	pthread_t thread;

	use(LOAD(hold, "late_sleep_fexit", return_probe, "late_fexit", "unwind"));
	ASSERT_GE(open_event(LBR_EVENT(ALL_ANY), -1, nth_cpu(1), -1), 0);
	kretprobe = attach_named(return_probe);
	fexit = attach(skel->progs.late_sleep_fexit);
	attach(skel->progs.unwind);

	ASSERT_EQ(pthread_create(&thread, NULL, sleep_long, (void *)2), 0);
	usleep(200000);
	bpf_link__destroy(fexit);
	bpf_link__destroy(kretprobe);
	stop_hitting(thread);

	/* Frame pointers lead past the caller of a function that has called a BPF trampoline. */
	for (int i = 1; i < FRAMES; i++)
		unwound |= within(caller, skel->bss->stack[i]) ||
			   (within(sleeper, skel->bss->stack[i - 1]) &&
			    within(entry, skel->bss->stack[i]));
	EXPECT_TRUE(unwound);

	attach(skel->progs.late_fexit);
	EXPECT_GE(times_as_of_probe(&skel->bss->late_result, AT_EXIT), MOST);
}

TEST(detach_a_kretprobe_while_the_function_sleeps)
{
	detach_in_sleep(_metadata, "late_sleep_kretprobe");
}

TEST(detach_a_kretprobe_multi_while_the_function_sleeps)
{
	detach_in_sleep(_metadata, "late_sleep_kretprobe_multi");
}

#endif /* __x86_64__ */

int main(int argc, char **argv)
{
	need_lbr();
	return test_harness_run(argc, argv);
}
