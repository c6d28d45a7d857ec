// SPDX-License-Identifier: GPL-2.0
/* bpf_perf_event_read_batch(), against read(2). */
#include <kselftest_harness.h>
#include <bpf/bpf_pmu.h>

#include "events.h"
#include "probes.h"
#include "batch.skel.h"

#define MAX		BPF_PERF_EVENT_BATCH_MAX
#define SLOTS		1024
#define READING		sizeof(struct bpf_perf_event_reading)
#define POISON		0x55

static struct batch_bpf *skel;
static struct bpf_perf_event_reading *readings;
static int fds[SLOTS];

static void load(const char *program)
{
	skel = LOAD(batch, program);
	readings = skel->bss->readings;
	move_to_cpu(nth_cpu(1));
}

static void add_event(int slot, int fd)
{
	store(skel->maps.events, slot, fd);
	fds[slot] = fd;
}

static int batch(__u64 flags, __u32 size)
{
	skel->bss->flags = flags;
	skel->bss->size = size;
	memset(readings, POISON, sizeof(skel->bss->readings));
	run(skel->progs.batch_now);
	return skel->bss->result;
}

static bool in_order(struct bpf_perf_event_value a, struct bpf_perf_event_value b)
{
	return a.counter <= b.counter && a.enabled <= b.enabled && a.running <= b.running;
}

static bool failed_with(int i, int err)
{
	struct bpf_perf_event_value *value = &readings[i].value;

	return readings[i].err == err && !(value->counter | value->enabled | value->running);
}

/* Each of @n readings, from slot @first on, must fall between two by read(2). */
static void check_between(struct __test_metadata *_metadata, __u64 flags, int first, int n)
{
	struct bpf_perf_event_value before[MAX];

	for (int i = 0; i < n; i++)
		before[i] = read_event(fds[first + i]);
	ASSERT_EQ(batch(flags, n * READING), 0);

	for (int i = 0; i < n; i++) {
		ASSERT_EQ(readings[i].err, 0);
		ASSERT_TRUE(in_order(before[i], readings[i].value));
		ASSERT_TRUE(in_order(readings[i].value, read_event(fds[first + i])));
	}
	ASSERT_EQ(*(unsigned char *)&readings[n], POISON);
}

static void add_one_of_each_class(int first)
{
	add_event(first, open_own(INSTRUCTIONS()));
	add_event(first + 1, open_own(EVENT(SOFTWARE, SW_CONTEXT_SWITCHES)));
	add_event(first + 2, open_own(EVENT(SOFTWARE, SW_CPU_CLOCK)));
	add_event(first + 3, open_event(GENERAL(), -1, nth_cpu(1), -1));
}

TEST(events_of_each_class)
{
	load(NULL);
	add_one_of_each_class(SLOTS - 4);
	for (int i = 0; i < 50; i++) {
		usleep(100);
		check_between(_metadata, SLOTS - 4, SLOTS - 4, 4);
		check_between(_metadata, SLOTS - 1, SLOTS - 1, 1);
	}
}

TEST(current_cpu_has_a_row_of_slots)
{
	load(NULL);
	add_one_of_each_class(4 * nth_cpu(1));
	check_between(_metadata, BPF_F_CURRENT_CPU, 4 * nth_cpu(1), 4);
}

TEST(multiplexed)
{
	load(NULL);
	for (int slot = 0; slot < MAX; slot++)
		add_event(slot, open_own(GENERAL()));

	while (read_event(fds[MAX - 1]).running < 50000000)
		check_between(_metadata, 0, 0, MAX);
	EXPECT_LT(readings[0].value.running, readings[0].value.enabled);
}

TEST(each_slot_has_its_own_status)
{
	load(NULL);
	add_event(0, open_own(INSTRUCTIONS()));
	add_event(2, open_event(CYCLES(), -1, nth_cpu(0), -1));
	add_event(3, open_event(CYCLES(.pinned = 1), 0, nth_cpu(0), -1));
	add_event(4, open_own(CYCLES()));

	EXPECT_EQ(batch(0, 5 * READING), -ENOENT);
	EXPECT_TRUE(!readings[0].err && readings[0].value.counter);
	EXPECT_TRUE(failed_with(1, -ENOENT));
	EXPECT_TRUE(failed_with(2, -EINVAL));
	EXPECT_TRUE(failed_with(3, -EBUSY));
	EXPECT_TRUE(!readings[4].err && readings[4].value.counter);
}

static void check_error(struct __test_metadata *_metadata, __u64 flags, __u32 size, int err)
{
	EXPECT_EQ(batch(flags, size), err);
	for (__u32 i = 0; i < size / READING; i++)
		EXPECT_TRUE(failed_with(i, err));
}

TEST(errors_of_the_whole_call)
{
	load(NULL);
	add_event(0, open_own(INSTRUCTIONS()));
	add_event(SLOTS - 1, fds[0]);

	check_error(_metadata, 0, 0, -EINVAL);
	check_error(_metadata, 0, READING + 8, -EINVAL);
	check_error(_metadata, 1ULL << 32, READING, -EINVAL);
	check_error(_metadata, 0, (MAX + 1) * READING, -E2BIG);
	check_error(_metadata, SLOTS - 1, 2 * READING, -E2BIG);
	check_error(_metadata, BPF_F_CURRENT_CPU - 1, 4 * READING, -E2BIG);
	skel->bss->wrong_map = 1;
	check_error(_metadata, 0, READING, -EINVAL);
}

FIXTURE(from) {
};

FIXTURE_VARIANT(from) {
	const char *kind;
};

FIXTURE_VARIANT_ADD(from, fentry) { "fentry" };
FIXTURE_VARIANT_ADD(from, kprobe) { "kprobe" };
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

	load(probe_name("batch", kind));
	add_event(0, open_own(INSTRUCTIONS()));
	skel->bss->size = READING;
	attach(find_program(skel->obj, probe_name("batch", kind)));
	hit(kind->site);

	EXPECT_EQ(skel->bss->result, 0);
	EXPECT_GT(readings[0].value.counter, 0ULL);
}

TEST(from_nmis_that_split_a_fold)
{
	load("in_overflow");
	add_event(0, open_own(INSTRUCTIONS()));
	add_event(1, open_own(CYCLES()));
	fds[2] = open_own(GENERAL(.sample_period = 503));
	attach_to_event(skel->progs.in_overflow, fds[2]);

	while (skel->bss->nmis < 5000)
		read_event(fds[0]);
	event_ioctl(fds[2], PERF_EVENT_IOC_DISABLE);

	EXPECT_EQ(skel->bss->nmi_errors, 0ULL);
	EXPECT_EQ(skel->bss->nmi_falls, 0ULL);
}

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
