// SPDX-License-Identifier: GPL-2.0
/* BPF_MAP_TYPE_PERF_EVENT_ARRAY: what it stores, shows and lets go. */
#include <pthread.h>
#include <sys/ioctl.h>

#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"
#include "map.skel.h"

#define SLOTS		64
#define DUMMY(...)	EVENT(SOFTWARE, SW_DUMMY, __VA_ARGS__)

static int create(__u32 value_size, __u32 slots, __u32 flags)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = flags);

	return bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, sizeof(__u32),
			      value_size, slots, &opts);
}

/* Another file of the same map, which dup(2) would not be. */
static int reopen(int map)
{
	struct bpf_map_info info = {};
	__u32 size = sizeof(info);

	return bpf_map_get_info_by_fd(map, &info, &size) ?:
	       bpf_map_get_fd_by_id(info.id);
}

/* The slot's value, or -errno. */
static long lookup(int map, __u32 slot)
{
	__u32 value;
	long err = bpf_map_lookup_elem(map, &slot, &value);

	return err ?: value;
}

static long id_of(int event)
{
	__u64 id;

	return ioctl(event, PERF_EVENT_IOC_ID, &id) ? -1L : (__u32)id;
}

FIXTURE(array) {
	int map;
	int event;
};

FIXTURE_SETUP(array)
{
	self->map = create(sizeof(__u32), SLOTS, 0);
	ASSERT_GE(self->map, 0);
	self->event = open_own(DUMMY());
	ASSERT_GE(self->event, 0);
}

FIXTURE_TEARDOWN(array)
{
}

TEST(bad_shapes_are_refused)
{
	EXPECT_EQ(create(sizeof(__u64), 1, 0), -EINVAL);
	EXPECT_EQ(create(sizeof(__u32), 0, 0), -EINVAL);
	EXPECT_EQ(create(sizeof(__u32), 1, BPF_F_MMAPABLE), -EINVAL);
	EXPECT_EQ(create(sizeof(__u32), 1, BPF_F_RDONLY_PROG), -EINVAL);
}

TEST_F(array, lookup_gives_the_id)
{
	int other = open_own(DUMMY());
	__u32 slot = 3;

	EXPECT_EQ(lookup(self->map, slot), -ENOENT);
	EXPECT_EQ(lookup(self->map, SLOTS), -ENOENT);

	ASSERT_EQ(try_store(self->map, slot, self->event), 0);
	EXPECT_EQ(lookup(self->map, slot), id_of(self->event));
	ASSERT_EQ(try_store(self->map, slot, other), 0);
	EXPECT_EQ(lookup(self->map, slot), id_of(other));

	EXPECT_EQ(bpf_map_delete_elem(self->map, &slot), 0);
	EXPECT_EQ(lookup(self->map, slot), -ENOENT);
	EXPECT_EQ(bpf_map_delete_elem(self->map, &slot), -ENOENT);
}

TEST_F(array, bad_stores_change_nothing)
{
	__u32 slot = 0;

	ASSERT_EQ(try_store(self->map, slot, self->event), 0);

	EXPECT_EQ(try_store(self->map, SLOTS, self->event), -E2BIG);
	EXPECT_EQ(try_store(self->map, slot, -1), -EBADF);
	EXPECT_EQ(try_store(self->map, slot, self->map), -EBADF);
	EXPECT_EQ(try_store(self->map, slot, open_own(DUMMY(.inherit = 1))),
		  -EOPNOTSUPP);
	EXPECT_EQ(try_store(self->map, slot, open_own(CYCLES(.inherit = 1))),
		  -EOPNOTSUPP);
	EXPECT_EQ(bpf_map_update_elem(self->map, &slot, &self->event, BPF_EXIST),
		  -EINVAL);

	EXPECT_EQ(lookup(self->map, slot), id_of(self->event));
}

TEST_F(array, unreadable_events_are_accepted)
{
	const int events[] = {
		open_event(CYCLES(), -1, nth_cpu(1), -1),
		open_event(CYCLES(), getppid(), -1, -1),
		open_own(CYCLES(.disabled = 1, .pinned = 1)),
		open_own(EVENT(SOFTWARE, SW_TASK_CLOCK)),
		open_event(EVENT(SOFTWARE, SW_BPF_OUTPUT), -1, nth_cpu(1), -1),
	};

	move_to_cpu(nth_cpu(0));
	for (unsigned int i = 0; i < ARRAY_SIZE(events); i++) {
		ASSERT_GE(events[i], 0);
		EXPECT_EQ(try_store(self->map, i, events[i]), 0);
	}
}

TEST_F(array, slot_outlives_the_descriptor)
{
	long id = id_of(self->event);

	ASSERT_EQ(try_store(self->map, 0, self->event), 0);
	close(self->event);
	EXPECT_EQ(lookup(self->map, 0), id);
}

TEST_F(array, close_removes_only_its_own)
{
	int second = reopen(self->map);

	ASSERT_EQ(try_store(self->map, 0, self->event), 0);
	ASSERT_EQ(try_store(second, 1, self->event), 0);
	close(second);

	EXPECT_EQ(lookup(self->map, 0), id_of(self->event));
	EXPECT_EQ(lookup(self->map, 1), -ENOENT);
}

TEST_F(array, preserve_elems)
{
	int first = create(sizeof(__u32), 1, BPF_F_PRESERVE_ELEMS);
	int second = reopen(first);

	ASSERT_EQ(try_store(first, 0, self->event), 0);
	close(first);
	EXPECT_EQ(lookup(second, 0), id_of(self->event));
}

static int file_to_close = -1;

static void *close_files(void *unused)
{
	(void)unused;
	move_to_cpu(nth_cpu(1));
	for (;;) {
		int file = __atomic_load_n(&file_to_close, __ATOMIC_ACQUIRE);

		if (file < 0)
			continue;
		close(file);
		__atomic_store_n(&file_to_close, -1, __ATOMIC_RELEASE);
	}
	return NULL;
}

/* Whichever comes first, an event that another file stores must stay. */
TEST_F_TIMEOUT(array, close_races_with_store, 300)
{
	int map = create(sizeof(__u32), 1, 0);
	unsigned int delay = 0;
	pthread_t thread;
	__u32 slot = 0;

	move_to_cpu(nth_cpu(0));
	ASSERT_EQ(pthread_create(&thread, NULL, close_files, NULL), 0);

	for (int round = 0; round < 30000; round++) {
		int second = reopen(map);

		ASSERT_EQ(try_store(second, slot, self->event), 0);
		__atomic_store_n(&file_to_close, second, __ATOMIC_RELEASE);
		for (unsigned int i = delay++ % 4096; i; i--)
			__atomic_load_n(&file_to_close, __ATOMIC_ACQUIRE);
		ASSERT_EQ(try_store(map, slot, self->event), 0);
		while (__atomic_load_n(&file_to_close, __ATOMIC_ACQUIRE) >= 0)
			;
		ASSERT_EQ(bpf_map_delete_elem(map, &slot), 0)
			TH_LOG("lost in round %d", round);
	}
}

static void receive(void *received, int cpu, void *data, __u32 size)
{
	(void)cpu;
	if (size >= sizeof(__u64))
		memcpy(received, data, sizeof(__u64));
}

TEST(perf_buffer)
{
	struct map_bpf *skel = LOAD(map);
	struct perf_buffer *buffer;
	__u64 received = 0;

	buffer = perf_buffer__new(bpf_map__fd(skel->maps.output), 1, receive,
				  NULL, &received, NULL);
	ASSERT_NE(buffer, NULL);

	for (int n = 0; n < 2; n++) {
		move_to_cpu(nth_cpu(n));
		skel->bss->message = 0x1122334455667700 + n;
		run(skel->progs.send);
		EXPECT_EQ(skel->bss->result, 0);
		ASSERT_EQ(perf_buffer__consume(buffer), 0);
		EXPECT_EQ(received, skel->bss->message);
	}
}

/* Returns the count of an event that has stopped. */
static long fill_inner_map(struct map_bpf *skel)
{
	int event = open_own(INSTRUCTIONS());

	store(skel->maps.inner, 0, event);
	event_ioctl(event, PERF_EVENT_IOC_DISABLE);
	return read_event(event).counter;
}

TEST(inner_map)
{
	struct map_bpf *skel = LOAD(map, "nested_sleepable");
	long count = fill_inner_map(skel);

	ASSERT_GT(count, 0);
	run(skel->progs.nested);
	EXPECT_EQ(skel->bss->result, count);

	skel->bss->result = 0;
	attach(skel->progs.nested_sleepable);
	getpgid(0);
	EXPECT_EQ(skel->bss->result, count);
}

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
