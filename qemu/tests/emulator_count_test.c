// SPDX-License-Identifier: GPL-2.0
/* The emulated counters: what they count, and their registers. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "events.h"
#include "pieces.h"

#define RAW(code)	((struct perf_event_attr){ .type = PERF_TYPE_RAW,	\
						   .config = (code), USER_ONLY })

/* Measure @piece with an event that counts in user space only. */
static long measure(struct perf_event_attr attr, counted_piece *piece)
{
	int fd = open_own(attr);
	struct perf_event_mmap_page *page;
	long count;

	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED || !page->cap_user_rdpmc || !page->index)
		return -1;

	madvise(untouched, sizeof(untouched), MADV_DONTNEED);
	count = piece(page->index - 1) - empty(page->index - 1);
	munmap(page, getpagesize());
	close(fd);
	return count;
}

FIXTURE(piece) {
};

FIXTURE_VARIANT(piece) {
	counted_piece *code;
	long instructions, branches, cycles;
};

FIXTURE_VARIANT_ADD(piece, straight) { straight, 700, 0, 700 };
FIXTURE_VARIANT_ADD(piece, loop) { loop, 2001, 1000, 2001 + 999 };
FIXTURE_VARIANT_ADD(piece, loop_insn) { loop_insn, 11, 10, 11 + 9 };
FIXTURE_VARIANT_ADD(piece, calls) { calls, 6, 5, 6 + 5 };
FIXTURE_VARIANT_ADD(piece, rep_store) { rep_store, 3, 0, 3 + 100 };
FIXTURE_VARIANT_ADD(piece, rep_none) { rep_none, 2, 0, 2 };
FIXTURE_VARIANT_ADD(piece, pauses) { pauses, 3, 0, 3 };
FIXTURE_VARIANT_ADD(piece, locked) { locked, 2, 0, 2 };
FIXTURE_VARIANT_ADD(piece, vector) { vector, 2, 0, 2 };
FIXTURE_VARIANT_ADD(piece, system_call) { system_call, 2, 1, 1 + 30 };
FIXTURE_VARIANT_ADD(piece, page_fault) { page_fault, 1, 0, 1 };
FIXTURE_VARIANT_ADD(piece, read_counter) { read_counter, 1, 0, 20 };

FIXTURE_SETUP(piece)
{
	/* The counter's number must hold from one RDPMC to the next. */
	move_to_cpu(nth_cpu(1));
}

FIXTURE_TEARDOWN(piece)
{
}

/*
 * A context switch between the RDPMCs reloads the counter, so a rare attempt is
 * out.  Two of three are not.
 */
static long settled(struct perf_event_attr attr, counted_piece *piece)
{
	long a = measure(attr, piece), b = measure(attr, piece);

	return a == b ? a : measure(attr, piece);
}

TEST_F(piece, costs)
{
	EXPECT_EQ(settled(INSTRUCTIONS(USER_ONLY), variant->code), variant->instructions);
	EXPECT_EQ(settled(RAW(0x01c0), variant->code), variant->instructions);
	EXPECT_EQ(settled(BRANCHES(USER_ONLY), variant->code), variant->branches);
	EXPECT_EQ(settled(CYCLES(USER_ONLY), variant->code), variant->cycles);
	EXPECT_EQ(settled(EVENT(HARDWARE, HW_REF_CPU_CYCLES, USER_ONLY), variant->code),
		  variant->cycles);
}

TEST(kinds_of_branch)
{
	move_to_cpu(nth_cpu(0));
	EXPECT_EQ(settled(RAW(0x01c4), loop), 1000);		/* conditional */
	EXPECT_EQ(settled(RAW(0x01c4), calls), 0);
	EXPECT_EQ(settled(RAW(0x02c4), calls), 2);		/* near call */
	EXPECT_EQ(settled(RAW(0x08c4), calls), 2);		/* near return */
	EXPECT_EQ(settled(RAW(0x10c4), loop), 1);		/* not taken */
	EXPECT_EQ(settled(RAW(0x20c4), loop), 999);		/* near taken */
	EXPECT_EQ(settled(RAW(0x20c4), system_call), 0);
	EXPECT_EQ(settled(RAW(0x40c4), system_call), 1);	/* far */
}

TEST(rings_add_up)
{
	int both = open_own(INSTRUCTIONS(.disabled = 1));
	int user = open_event(INSTRUCTIONS(USER_ONLY), 0, -1, both);
	int kernel = open_event(INSTRUCTIONS(.exclude_user = 1), 0, -1, both);

	event_ioctl(both, PERF_EVENT_IOC_ENABLE);
	for (int i = 0; i < 1000; i++)
		getppid();
	usleep(10000);
	event_ioctl(both, PERF_EVENT_IOC_DISABLE);

	EXPECT_GT(read_event(user).counter, 3000ULL);
	EXPECT_GT(read_event(kernel).counter, 10 * read_event(user).counter);
	EXPECT_EQ(read_event(user).counter + read_event(kernel).counter,
		  read_event(both).counter);
}

TEST(cpus_count_apart)
{
	int busy = open_event(INSTRUCTIONS(USER_ONLY, .disabled = 1), -1, nth_cpu(0), -1);
	int idle = open_event(INSTRUCTIONS(USER_ONLY, .disabled = 1), -1, nth_cpu(1), -1);

	move_to_cpu(nth_cpu(0));
	event_ioctl(busy, PERF_EVENT_IOC_ENABLE);
	event_ioctl(idle, PERF_EVENT_IOC_ENABLE);
	for (int i = 0; i < 10000000; i++)
		asm volatile("");

	EXPECT_GT(read_event(busy).counter, 20000000ULL);
	EXPECT_LT(read_event(idle).counter, 2000000ULL);
}

#define GENERIC(name)	EVENT(HARDWARE, HW_##name, USER_ONLY)

/* How often an event counts while @size bytes are read, a line at a time, ten times. */
static long count_in_walks(struct perf_event_attr attr, size_t size)
{
	char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
			  -1, 0);
	int fd = open_own(attr);

	for (size_t i = 0; i < 10 * size; i += 64)
		asm volatile("movzbl %0, %%eax" : : "m" (data[i % size]) : "eax");
	return read_event(fd).counter;
}

TEST(the_cache_has_256_kib)
{
	const size_t small = 128 << 10, large = 512 << 10;

	move_to_cpu(nth_cpu(0));
	EXPECT_EQ(settled(GENERIC(CACHE_REFERENCES), straight), 0);
	EXPECT_EQ(settled(GENERIC(CACHE_REFERENCES), calls), 4);
	EXPECT_EQ(settled(GENERIC(CACHE_REFERENCES), rep_store), 100);

	EXPECT_EQ(count_in_walks(GENERIC(CACHE_MISSES), small) / (small / 64), 1UL);
	EXPECT_EQ(count_in_walks(GENERIC(CACHE_MISSES), large) / (large / 64), 10UL);
	EXPECT_EQ(count_in_walks(GENERIC(CACHE_REFERENCES), small) / (small / 64), 10UL);
}

/* In 10,000 runs of a branch that is taken when the round's number has bit @mask. */
static long mispredictions(int mask)
{
	int fd = open_own(GENERIC(BRANCH_MISSES));

	for (int i = 0; i < 10000; i++)
		asm volatile("test %0, %1; jnz 1f; nop; 1:" : : "r" (i), "r" (mask) : "cc");
	return read_event(fd).counter;
}

TEST(the_predictor_needs_two_misses_to_change_its_mind)
{
	move_to_cpu(nth_cpu(0));
	EXPECT_EQ(mispredictions(0) / 100, 0);
	EXPECT_EQ((mispredictions(4) + 50) / 100, 50);
}

TEST_SIGNAL(rdpmc_of_no_counter_faults, SIGSEGV)
{
	int fd = open_own(CYCLES());

	ASSERT_NE(mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0), MAP_FAILED);
	empty(3);
	empty(4);
}

static __u64 write_and_read(int msrs, __u32 to, __u64 value, __u32 from)
{
	if (pwrite(msrs, &value, sizeof(value), to) < 0 ||
	    pread(msrs, &value, sizeof(value), from) < 0)
		return 0;
	return value;
}

TEST(counters_have_48_bits)
{
	int msrs = open("/dev/cpu/0/msr", O_RDWR);

	ASSERT_GE(msrs, 0);
	EXPECT_EQ(write_and_read(msrs, 0x4c4, 0xffffffffffff, 0xc4), 0xffffffffffffULL);
	EXPECT_EQ(write_and_read(msrs, 0x30b, 0xffffffffffff, 0x30b), 0xffffffffffffULL);
	/* The legacy address takes 32 bits, and extends their sign. */
	EXPECT_EQ(write_and_read(msrs, 0xc4, 0x180000000, 0x4c4), 0xffff80000000ULL);
	EXPECT_EQ(write_and_read(msrs, 0xc4, 0x100000007, 0x4c4), 7ULL);
}

/* An interrupt or a context switch can spoil an attempt, but few of them. */
#define ATTEMPTS	100
#define MOST		60

/* How often so many accesses were counted as that many. */
static int times_counted(int fd, int msrs, int accesses)
{
	int times = 0;

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		long before = read_event(fd).counter;

		for (int i = 0; i < accesses; i += 2)
			write_and_read(msrs, 0x1c9, 0, 0x1c9);
		times += (long)read_event(fd).counter - before == accesses;
	}
	return times;
}

TEST(msr_accesses)
{
	int fd = open_own((struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = 0x02ff });
	int msrs = open("/dev/cpu/0/msr", O_RDWR);

	move_to_cpu(0);
	EXPECT_GE(times_counted(fd, msrs, 0), MOST);
	EXPECT_GE(times_counted(fd, msrs, 10), MOST);
}

TEST(free_running_events_ignore_the_global_enable)
{
	int fds[] = { open_own(RAW(0x00c0)), open_own(RAW(0x01ff)) };
	int msrs = open("/dev/cpu/0/msr", O_RDWR);
	__u64 counts[2];
	int times = 0;

	move_to_cpu(0);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		write_and_read(msrs, 0x38f, 0, 0x38f);
		for (int i = 0; i < 2; i++) {
			counts[i] = read_event(fds[i]).counter;
			counts[i] = read_event(fds[i]).counter - counts[i];
		}
		times += !counts[0] && counts[1];
	}
	EXPECT_GE(times, MOST);
}

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
