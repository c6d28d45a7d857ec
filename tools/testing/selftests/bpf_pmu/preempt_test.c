// SPDX-License-Identifier: GPL-2.0
/*
 * BPF_F_NO_PREEMPT.  While a program is preempted, the kernel's guard against recursion
 * skips it for every other task on that CPU.
 */
#include <pthread.h>
#include <sched.h>

#include <kselftest_harness.h>

#include "events.h"
#include "probes.h"
#include "preempt.skel.h"

/* The rival wakes several times in each slow run. */
#define SLOW_RUNS	10
#define SLOW_NS		20000000
#define RIVAL_SLEEP_US	2000

static struct preempt_bpf *skel;

/* Returns 0 or -errno. */
static int load(const char *name, __u32 flags)
{
	struct bpf_program *prog;

	skel = preempt_bpf__open();
	if (!skel)
		return -errno;

	prog = find_program(skel->obj, name);
	bpf_program__set_autoload(prog, true);
	bpf_program__set_flags(prog, bpf_program__flags(prog) | flags);
	return preempt_bpf__load(skel);
}

struct race {
	enum site site;
	bool over;
	int hits;		/* of the rival */
	int intrusions;		/* those that came in the middle of a slow run */
	int lost;
};

static void *rival(void *arg)
{
	struct race *race = arg;

	skel->bss->rival_thread = gettid();
	while (!__atomic_load_n(&race->over, __ATOMIC_RELAXED)) {
		usleep(RIVAL_SLEEP_US);
		race->intrusions += skel->bss->in_slow_run;
		hit(race->site);
		race->hits++;
	}
	return NULL;
}

/* The rival is real-time, so that even lazy preemption lets it in at once. */
static void run_race(struct __test_metadata *_metadata, struct race *race, const char *name,
		     __u32 flags)
{
	pthread_t thread;

	ASSERT_EQ(load(name, flags), 0);
	skel->bss->slow_thread = gettid();
	skel->bss->slow_ns = SLOW_NS;
	attach(find_program(skel->obj, name));

	move_to_cpu(nth_cpu(0));
	ASSERT_EQ(pthread_create(&thread, NULL, rival, race), 0);
	ASSERT_EQ(pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ 1 }), 0);
	for (int i = 0; i < SLOW_RUNS; i++) {
		usleep(RIVAL_SLEEP_US);
		hit(race->site);
	}
	__atomic_store_n(&race->over, true, __ATOMIC_RELAXED);
	ASSERT_EQ(pthread_join(thread, NULL), 0);

	ASSERT_EQ(skel->bss->slow_runs, SLOW_RUNS);
	ASSERT_GE(race->hits, SLOW_RUNS);
	race->lost = race->hits - skel->bss->rival_runs;
}

FIXTURE(probe) {
	struct race race;
};

FIXTURE_VARIANT(probe) {
	const char *program;
	enum site site;
	bool tracepoint;
};

FIXTURE_VARIANT_ADD(probe, fentry) { "count_fentry", AT_ENTRY, false };
FIXTURE_VARIANT_ADD(probe, fexit) { "count_fexit", AT_EXIT, false };
FIXTURE_VARIANT_ADD(probe, fmod_ret) { "count_fmod_ret", AT_ENTRY, false };
FIXTURE_VARIANT_ADD(probe, raw_tracepoint) { "count_raw_tracepoint", AT_TRACEPOINT, true };
FIXTURE_VARIANT_ADD(probe, tp_btf) { "count_tp_btf", AT_TRACEPOINT, true };
FIXTURE_VARIANT_ADD(probe, tracepoint) { "count_tracepoint", AT_TRACEPOINT, true };
FIXTURE_VARIANT_ADD(probe, system_call) { "count_system_call", AT_ENTRY, true };
#ifdef HAVE_TRACING_MULTI
FIXTURE_VARIANT_ADD(probe, fsession) { "count_fsession", AT_ENTRY, false };
FIXTURE_VARIANT_ADD(probe, fsession_return) { "count_fsession_return", AT_EXIT, false };
FIXTURE_VARIANT_ADD(probe, fentry_multi) { "count_fentry_multi", AT_ENTRY, false };
FIXTURE_VARIANT_ADD(probe, fexit_multi) { "count_fexit_multi", AT_EXIT, false };
FIXTURE_VARIANT_ADD(probe, fsession_multi) { "count_fsession_multi", AT_ENTRY, false };
FIXTURE_VARIANT_ADD(probe, fsession_multi_return) {
	"count_fsession_multi_return", AT_EXIT, false
};
#endif

FIXTURE_SETUP(probe)
{
	self->race.site = variant->site;
}

FIXTURE_TEARDOWN(probe)
{
}

TEST_F(probe, loses_no_hits_with_the_flag)
{
	run_race(_metadata, &self->race, variant->program, BPF_F_NO_PREEMPT);
	EXPECT_EQ(self->race.intrusions, 0);
	EXPECT_EQ(self->race.lost, 0);
}

/* This shows that the race is one. */
TEST_F(probe, loses_hits_without_it)
{
	run_race(_metadata, &self->race, variant->program, 0);
	EXPECT_GE(self->race.lost, self->race.intrusions);

	/* Whether a tracepoint can be preempted is up to the code around it. */
	if (!self->race.intrusions && !variant->tracepoint)
		SKIP(return, "needs preempt=full or preempt=lazy");
}

FIXTURE(other) {
};

FIXTURE_VARIANT(other) {
	const char *program;
};

FIXTURE_VARIANT_ADD(other, sleepable) { "sleepable" };
FIXTURE_VARIANT_ADD(other, iterator) { "iterator" };
FIXTURE_VARIANT_ADD(other, kprobe) { "count_kprobe" };
FIXTURE_VARIANT_ADD(other, kprobe_multi) { "count_kprobe_multi" };
FIXTURE_VARIANT_ADD(other, perf_event) { "overflow" };
FIXTURE_VARIANT_ADD(other, socket_filter) { "socket_filter" };

FIXTURE_SETUP(other)
{
}

FIXTURE_TEARDOWN(other)
{
}

TEST_F(other, program_is_refused)
{
	ASSERT_EQ(load(variant->program, 0), 0);
	libbpf_set_print(NULL);
	EXPECT_EQ(load(variant->program, BPF_F_NO_PREEMPT), -EINVAL);
}

int main(int argc, char **argv)
{
	int error = load("count_raw_tracepoint", BPF_F_NO_PREEMPT);

	if (error == -EPERM || error == -EOPNOTSUPP)
		ksft_exit_skip("needs root, and a kernel without PREEMPT_RT\n");
	return test_harness_run(argc, argv);
}
