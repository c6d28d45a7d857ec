// SPDX-License-Identifier: GPL-2.0
/*
 * bpf_perf_event_read() and bpf_perf_event_read_value(), against read(2) and
 * against loops of known length.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"
#include "read.h"
#include "read.skel.h"

/* More than any PMU has counters. */
#define CROWD		24

static struct read_bpf *skel;

static struct reading bpf_read(__u64 flags)
{
	skel->bss->flags = flags;
	memset(&skel->bss->reading, 0x55, sizeof(skel->bss->reading));
	run(skel->progs.read_now);
	return skel->bss->reading;
}

static int add_event(__u32 slot, int fd)
{
	store(skel->maps.events, slot, fd);
	return fd;
}

static void check_order(struct __test_metadata *_metadata,
			struct bpf_perf_event_value earlier,
			struct bpf_perf_event_value later)
{
	ASSERT_LE(earlier.counter, later.counter);
	ASSERT_LE(earlier.enabled, later.enabled);
	ASSERT_LE(earlier.running, later.running);
}

/* BPF's reads must fall between two by read(2). */
static void check_between(struct __test_metadata *_metadata, __u64 flags, int fd)
{
	struct bpf_perf_event_value before = read_event(fd);
	struct reading r = bpf_read(flags);

	ASSERT_EQ(r.err, 0);
	ASSERT_GE(r.count, (__s64)before.counter);
	ASSERT_LE(r.count, (__s64)r.value.counter);
	check_order(_metadata, before, r.value);
	check_order(_metadata, r.value, read_event(fd));
}

/* Once the event has stopped, they must be the same as read(2)'s. */
static void check_final(struct __test_metadata *_metadata, __u64 flags, int fd)
{
	struct bpf_perf_event_value value;
	struct reading r;

	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	value = read_event(fd);
	r = bpf_read(flags);

	ASSERT_EQ(r.err, 0);
	ASSERT_EQ(r.count, (__s64)value.counter);
	ASSERT_EQ(r.value.counter, value.counter);
	ASSERT_EQ(r.value.enabled, value.enabled);
	ASSERT_EQ(r.value.running, value.running);
}

static void check_error(struct __test_metadata *_metadata, __u64 flags, int err)
{
	struct reading r = bpf_read(flags);

	EXPECT_EQ(r.count, err);
	EXPECT_EQ(r.err, err);
	EXPECT_EQ(r.value.counter | r.value.enabled | r.value.running, 0ULL);
}

/* One event of each class that the map tells apart. */
FIXTURE(any) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(any) {
	__u32 type;
	__u64 config;
};

FIXTURE_VARIANT_ADD(any, fixed_counter) { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES };
FIXTURE_VARIANT_ADD(any, general_counter) { PERF_TYPE_HARDWARE, HW_GENERAL };
FIXTURE_VARIANT_ADD(any, software) { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES };
FIXTURE_VARIANT_ADD(any, clock) { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK };

FIXTURE_SETUP(any)
{
	self->attr.type = variant->type;
	self->attr.config = variant->config;
	skel = LOAD(read);
	move_to_cpu(nth_cpu(0));
}

FIXTURE_TEARDOWN(any)
{
}

TEST_F(any, task_event_matches_read_syscall)
{
	int fd = add_event(SLOTS - 1, open_own(self->attr));

	for (int i = 0; i < 50; i++) {
		move_to_cpu(nth_cpu(i % 2));
		check_between(_metadata, SLOTS - 1, fd);
	}
	check_final(_metadata, SLOTS - 1, fd);
	EXPECT_GE(read_event(fd).counter, 49ULL);
}

TEST_F(any, cpu_event_matches_read_syscall)
{
	for (int n = 0; n < 2; n++) {
		int cpu = nth_cpu(n);
		int fd = add_event(cpu, open_event(self->attr, -1, cpu, -1));

		move_to_cpu(cpu);
		for (int i = 0; i < 20; i++) {
			usleep(100);
			check_between(_metadata, BPF_F_CURRENT_CPU, fd);
		}
		check_final(_metadata, BPF_F_CURRENT_CPU, fd);
		EXPECT_GT(read_event(fd).counter, 0ULL);
	}
}

TEST_F(any, reset)
{
	int fd = add_event(0, open_own(self->attr));

	for (int i = 0; i < 100; i++)
		usleep(100);
	event_ioctl(fd, PERF_EVENT_IOC_RESET);
	check_between(_metadata, 0, fd);

	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	event_ioctl(fd, PERF_EVENT_IOC_RESET);
	EXPECT_EQ(bpf_read(0).count, 0);
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
	check_between(_metadata, 0, fd);
	check_final(_metadata, 0, fd);
}

TEST_F(any, reset_from_another_cpu)
{
	int fd = add_event(0, open_event(self->attr, -1, nth_cpu(1), -1));

	for (int i = 0; i < 20; i++) {
		move_to_cpu(nth_cpu(0));
		event_ioctl(fd, PERF_EVENT_IOC_RESET);
		move_to_cpu(nth_cpu(1));
		check_between(_metadata, 0, fd);
	}
	check_final(_metadata, 0, fd);
}

TEST_F(any, errors)
{
	struct perf_event_attr pinned = self->attr;

	add_event(0, open_own(self->attr));
	check_error(_metadata, 1ULL << 32, -EINVAL);
	check_error(_metadata, 1ULL << 63 | BPF_F_CURRENT_CPU, -EINVAL);
	check_error(_metadata, SLOTS, -E2BIG);
	check_error(_metadata, 1, -ENOENT);

	add_event(1, open_event(self->attr, -1, nth_cpu(1), -1));
	check_error(_metadata, 1, -EINVAL);
	add_event(1, open_event(self->attr, getppid(), -1, -1));
	check_error(_metadata, 1, -EINVAL);

	/* This task's, but only while it runs on the other CPU. */
	pinned.pinned = 1;
	add_event(1, open_event(pinned, 0, nth_cpu(1), -1));
	check_error(_metadata, 1, -EBUSY);
}

TEST(wrong_size_is_refused)
{
	struct reading *r;

	skel = LOAD(read);
	r = &skel->bss->reading;
	add_event(0, open_own(CYCLES()));
	r->value = (struct bpf_perf_event_value){ 1, 2, 3 };
	run(skel->progs.read_short);

	EXPECT_EQ(r->err, -EINVAL);
	EXPECT_EQ(r->value.counter | r->value.enabled, 0ULL);
	EXPECT_EQ(r->value.running, 3ULL);
}

TEST(pinned_event_without_a_counter)
{
	skel = LOAD(read);
	for (int slot = 0; slot < CROWD; slot++)
		add_event(slot, open_own(GENERAL(.pinned = 1)));

	EXPECT_GT(bpf_read(0).count, 0);
	check_error(_metadata, CROWD - 1, -EBUSY);
}

TEST(dead_task)
{
	pid_t child = fork();
	int fd;

	if (!child) {
		raise(SIGSTOP);
		_exit(0);
	}
	ASSERT_EQ(waitpid(child, NULL, WUNTRACED), child);
	skel = LOAD(read);
	fd = add_event(0, open_event(INSTRUCTIONS(), child, -1, -1));
	kill(child, SIGCONT);
	ASSERT_EQ(waitpid(child, NULL, 0), child);

	check_error(_metadata, 0, -EINVAL);
	EXPECT_GT(read_event(fd).counter, 0ULL);
	event_ioctl(fd, PERF_EVENT_IOC_RESET);
	EXPECT_EQ(read_event(fd).counter, 0ULL);
}

TEST_F(any, multiplexed)
{
	int fds[CROWD];

	fds[0] = add_event(0, open_own(self->attr));
	for (int slot = 1; slot < CROWD; slot++)
		fds[slot] = add_event(slot, open_own(GENERAL()));

	/* Until the last of them has had a few turns. */
	while (read_event(fds[CROWD - 1]).running < 50000000) {
		for (int slot = 0; slot < CROWD; slot++)
			check_between(_metadata, slot, fds[slot]);
	}
	for (int slot = 0; slot < CROWD; slot++)
		check_final(_metadata, slot, fds[slot]);
	EXPECT_LT(read_event(fds[1]).running, read_event(fds[1]).enabled);
}

/* What BPF counts from one system call, over a loop, to the next. */
static __u64 count_loop(unsigned long rounds)
{
#ifdef __x86_64__
	asm volatile("	mov %[nr], %%eax; syscall\n"
		     "1:	dec %[rounds]; jnz 1b\n"
		     "	mov %[nr], %%eax; syscall\n"
		     : [rounds] "+r" (rounds) : [nr] "i" (SYS_getppid)
		     : "rax", "rcx", "r11", "memory", "cc");
#else
	asm volatile("	mov x8, %[nr]; svc #0\n"
		     "1:	subs %[rounds], %[rounds], #1; b.ne 1b\n"
		     "	mov x8, %[nr]; svc #0\n"
		     : [rounds] "+r" (rounds) : [nr] "i" (SYS_getppid)
		     : "x0", "x8", "memory", "cc");
#endif
	return skel->bss->marks[1] - skel->bss->marks[0];
}

#define LOOP_INSTRUCTIONS(rounds)	(2ULL * (rounds) + 2)

static int start_marking(struct perf_event_attr attr)
{
	skel = LOAD(read, "mark");
	skel->bss->thread = gettid();
	attach(skel->progs.mark);
	return add_event(0, open_own(attr));
}

TEST(loop_of_known_length)
{
	start_marking(INSTRUCTIONS(USER_ONLY));
	for (unsigned long rounds = 1; rounds <= 10000000; rounds *= 10)
		ASSERT_COUNT(count_loop(rounds), LOOP_INSTRUCTIONS(rounds));
}

/* On a hybrid CPU, a task's event stands still on the other kinds of core. */
TEST(task_event_counts_on_its_kind_of_core)
{
	struct perf_event_attr attr = for_kind_of(cpu_of_kind(0), INSTRUCTIONS(USER_ONLY));
	int fd = start_marking(attr);

	attr.pinned = 1;
	add_event(1, open_own(attr));
	for (int kind = 0; cpu_of_kind(kind) >= 0; kind++) {
		move_to_cpu(cpu_of_kind(kind));
		ASSERT_COUNT(count_loop(1000), kind ? 0 : LOOP_INSTRUCTIONS(1000));
		check_between(_metadata, 0, fd);
		EXPECT_EQ(bpf_read(1).err, kind ? -EBUSY : 0);

		move_to_cpu(cpu_of_kind(0));
		EXPECT_EQ(bpf_read(1).err, 0);
	}
	check_final(_metadata, 0, fd);
}

/* The rest is about x86's direct reads. */
#ifdef __x86_64__

/*
 * The counter starts each period just short of 2^48, and wraps at its end.  A throttled
 * event stops counting, so there are fewer periods than the 100 of one tick at HZ=1000.
 */
TEST(loop_across_counter_wraps)
{
	int fd = start_marking(INSTRUCTIONS(USER_ONLY, .sample_period = 4001));

	for (unsigned long rounds = 100; rounds < 2000; rounds += 37)
		ASSERT_COUNT(count_loop(rounds), LOOP_INSTRUCTIONS(rounds));
	ASSERT_COUNT(count_loop(100000), LOOP_INSTRUCTIONS(100000));

	event_ioctl(fd, PERF_EVENT_IOC_RESET);
	check_between(_metadata, 0, fd);
	check_final(_metadata, 0, fd);
}

static void *bounce(void *tid)
{
	for (int i = 0;; i++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(nth_cpu(i % 2), &set);
		sched_setaffinity((long)tid, sizeof(set), &set);
		usleep(500);
	}
	return NULL;
}

TEST(loop_across_migrations)
{
	int migrations = open_own(EVENT(SOFTWARE, SW_CPU_MIGRATIONS));
	pthread_t thread;

	start_marking(INSTRUCTIONS(USER_ONLY));
	ASSERT_EQ(pthread_create(&thread, NULL, bounce, (void *)(long)gettid()), 0);
	while (read_event(migrations).counter < 100)
		ASSERT_COUNT(count_loop(3000000), LOOP_INSTRUCTIONS(3000000));
}

/* Slot 0, as seen from inside perf's own code. */
FIXTURE(watch) {
};

FIXTURE_SETUP(watch)
{
	move_to_cpu(nth_cpu(0));
}

FIXTURE_TEARDOWN(watch)
{
	EXPECT_EQ(skel->bss->watch.count_fell, 0ULL);
	EXPECT_EQ(skel->bss->watch.count_leapt, 0ULL);
}

#define NMI_PERIOD	2503ULL

/*
 * read(2) folds slot 0's counter and advances its times, and NMIs land all over
 * both.  They come every NMI_PERIOD instructions, so a short count shows.
 */
static void fold_under_nmis(struct __test_metadata *_metadata, int fd, int nmis)
{
	attach_to_event(skel->progs.in_overflow, nmis);
	while (skel->bss->watch.reads < 30000)
		read_event(fd);
	event_ioctl(nmis, PERF_EVENT_IOC_DISABLE);

	EXPECT_EQ(skel->bss->watch.time_fell, 0ULL);
}

TEST_F(watch, nmi_in_a_fold)
{
	int fd;

	skel = LOAD(read, "in_overflow");
	fd = add_event(0, open_own(INSTRUCTIONS()));
	fold_under_nmis(_metadata, fd, open_own(INSTRUCTIONS(.sample_period = NMI_PERIOD)));

	/* Not every CPU stops both counters for the handler. */
	EXPECT_EQ(skel->bss->watch.pace.overflows, skel->bss->watch.reads);
	EXPECT_LT(skel->bss->watch.pace.most_lost, (__s64)NMI_PERIOD / 4);
	check_final(_metadata, 0, fd);
}

/* The NMI reloads the very counter whose fold it has interrupted. */
TEST_F(watch, own_overflow_in_a_fold)
{
	int fd;

	skel = LOAD(read, "in_overflow");
	fd = add_event(0, open_own(INSTRUCTIONS(.sample_period = NMI_PERIOD)));
	fold_under_nmis(_metadata, fd, fd);

	/* A reload often writes the very hw.prev_count that the fold had found. */
	check_final(_metadata, 0, fd);
}

/* bpf_perf_prog_read_value() is as right there as a read through the map. */
TEST_F(watch, sampled_event_in_a_fold)
{
	int fd;

	skel = LOAD(read, "in_own_overflow");
	fd = add_event(0, open_own(INSTRUCTIONS(.sample_period = NMI_PERIOD)));
	attach_to_event(skel->progs.in_own_overflow, fd);
	while (skel->bss->watch.reads < 3000)
		read_event(fd);
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);

	EXPECT_EQ(skel->bss->watch.disagreed, 0ULL);
}

/*
 * Two counters overflow together.  The program of the one that is handled first
 * reads the other, which has passed 2^48 and has not been reloaded.
 */
TEST_F(watch, counter_that_has_just_wrapped)
{
	struct perf_event_attr attr = BRANCHES(USER_ONLY, .sample_period = 1000);
	int fds[2];

	skel = LOAD(read, "in_overflow");
	attr.disabled = 1;
	fds[0] = open_own(attr);
	attr.disabled = 0;
	fds[1] = add_event(0, open_event(attr, 0, -1, fds[0]));
	attach_to_event(skel->progs.in_overflow, fds[0]);

	count_loop(100000);
	event_ioctl(fds[0], PERF_EVENT_IOC_DISABLE);

	ASSERT_GE(skel->bss->watch.reads, 100ULL);
	/* The interrupt can come late, but not by a period. */
	ASSERT_EQ(skel->bss->watch.last.counter / 1000, skel->bss->watch.reads);
	check_final(_metadata, 0, fds[1]);
}

TEST_F(watch, event_being_scheduled_in)
{
	int fd;

	skel = LOAD(read, "in_sched_in");
	fd = add_event(0, open_own(BRANCHES()));
	/* Their counters hold values far from those of slot 0. */
	for (int i = 1; i < CROWD; i++)
		ASSERT_GE(open_own(BRANCHES(.sample_period = 1ULL << 40)), 0);
	attach(skel->progs.in_sched_in);

	while (read_event(fd).enabled < 1000000000)
		count_loop(10000);

	EXPECT_GT(skel->bss->watch.reads, 20ULL);
	EXPECT_LT(read_event(fd).counter, LEAP);
	check_final(_metadata, 0, fd);
}

TEST_F(watch, counter_being_rewritten)
{
	int fd;

	skel = LOAD(read, "in_write_msr");
	fd = add_event(0, open_own(INSTRUCTIONS(USER_ONLY, .sample_period = 10007)));
	attach(skel->progs.in_write_msr);

	count_loop(2000000);

	EXPECT_GT(skel->bss->watch.reads, 400ULL);
	check_final(_metadata, 0, fd);
}

/*
 * The event is throttled for most of each tick.  A new event has the counters dealt out
 * afresh, which moves it to one that was left with a distant value.
 */
TEST_F(watch, throttled_event_changes_counter)
{
	struct perf_event_attr distant = BRANCHES(.pinned = 1, .sample_period = 1ULL << 44);
	struct perf_event_attr hasty = BRANCHES(USER_ONLY, .pinned = 1, .sample_period = 2);

	skel = LOAD(read);
	for (int i = 0; i < 10; i++) {
		int rival = open_event(distant, -1, nth_cpu(0), -1);
		int fd = add_event(0, open_event(hasty, -1, nth_cpu(0), -1));

		close(rival);
		count_loop(2000);
		rival = open_own(BRANCHES());
		usleep(20000);

		ASSERT_LT(read_event(fd).counter, LEAP);
		ASSERT_LT((__u64)bpf_read(0).count, LEAP);
		event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
		close(rival);
	}
}

/* Overflows interrupt the reader, which has to start again. */
TEST_F(watch, overflow_in_a_read)
{
	__s64 last = 0;
	int fd;

	skel = LOAD(read);
	fd = add_event(0, open_own(INSTRUCTIONS(.sample_period = 1499)));
	for (int advances = 0; advances < 5000;) {
		struct reading r = bpf_read(0);

		/* When a tick is late, perf throttles the event, and its count stands still. */
		ASSERT_GE(r.count, last);
		ASSERT_GE((__s64)r.value.counter, r.count);
		advances += r.count > last && (__s64)r.value.counter > r.count;
		last = r.value.counter;
	}
	check_final(_metadata, 0, fd);
	EXPECT_GE((__s64)read_event(fd).counter, last);
}

#endif /* __x86_64__ */

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
