// SPDX-License-Identifier: GPL-2.0
/* The verifier's short forms of bpf_perf_event_read() change no result. */
#include <pthread.h>

#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"
#include "short.skel.h"

#define LAST_SLOT	1023

FIXTURE(read) {
	struct short_bpf *skel;
	int fd;
};

FIXTURE_SETUP(read)
{
	self->skel = LOAD(short, "many_reads");
	self->fd = open_own(INSTRUCTIONS());
	store(self->skel->maps.large, LAST_SLOT, self->fd);
	move_to_cpu(nth_cpu(1));
}

FIXTURE_TEARDOWN(read)
{
}

TEST_F(read, constant_arguments)
{
	struct short_bpf *skel = self->skel;
	__s64 before, after;

	store(skel->maps.large, nth_cpu(1), self->fd);
	store(skel->maps.small, 0, self->fd);
	/* Smaller than the template that the verifier sees. */
	store(skel->maps.outer, 0, bpf_map__fd(skel->maps.small));

	before = read_event(self->fd).counter;
	run(skel->progs.constants);
	after = read_event(self->fd).counter;

	EXPECT_GT(skel->bss->last_slot, before);
	EXPECT_GT(skel->bss->this_cpu, skel->bss->last_slot);
	EXPECT_GT(after, skel->bss->this_cpu);
	EXPECT_EQ(skel->bss->beyond, -E2BIG);
	EXPECT_EQ(skel->bss->empty, -ENOENT);
	EXPECT_EQ(skel->bss->unknown_flag, -EINVAL);
	EXPECT_EQ(skel->bss->this_cpu_of_small, -E2BIG);
	EXPECT_EQ(skel->bss->of_inner, -E2BIG);

	event_ioctl(self->fd, PERF_EVENT_IOC_DISABLE);
	run(skel->progs.constants);
	EXPECT_EQ(skel->bss->last_slot, (__s64)read_event(self->fd).counter);
	EXPECT_EQ(skel->bss->this_cpu, skel->bss->last_slot);
}

TEST_F(read, paths_that_merge)
{
	struct short_bpf *skel = self->skel;

	run(skel->progs.merges);
	EXPECT_GT(skel->bss->after_jump_to_call, 0);
	EXPECT_GT(skel->bss->after_jump_past_map, 0);

	skel->bss->jump = 1;
	run(skel->progs.merges);
	EXPECT_EQ(skel->bss->after_jump_to_call, -E2BIG);
	EXPECT_EQ(skel->bss->after_jump_past_map, -E2BIG);
}

/* Its own event takes over the counter, with a value far from the reader's. */
static void *rival(void *microseconds)
{
	open_own(INSTRUCTIONS(.sample_period = 1ULL << 44));
	for (;;)
		usleep((long)microseconds);
	return NULL;
}

TEST_F(read, preempted)
{
	int switches = open_own(EVENT(SOFTWARE, SW_CONTEXT_SWITCHES));
	pthread_t thread;

	self->skel->bss->thread = gettid();
	attach(self->skel->progs.many_reads);
	ASSERT_EQ(pthread_create(&thread, NULL, rival, (void *)200), 0);
	while (read_event(switches).counter < 500)
		getpgid(0);

	EXPECT_GT(self->skel->bss->reads, 0ULL);
	EXPECT_EQ(self->skel->bss->falls, 0ULL);
}

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
