// SPDX-License-Identifier: GPL-2.0
/* The emulated overflow interrupt and LBR, as perf's samples show them. */
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "events.h"
#include "pieces.h"

#define RING_PAGES	256

struct sample {
	struct perf_event_header header;
	__u64 ip;
	__u64 nr;
	struct perf_branch_entry lbr[];
};

static const char *next_record, *records_end;

/* Sample @piece.  The ring is large enough that it does not wrap. */
static void record(struct __test_metadata *_metadata, struct perf_event_attr attr,
		   __u64 period, sampled_piece *piece)
{
	struct perf_event_mmap_page *page;
	int fd;

	attr.sample_period = period;
	attr.sample_type |= PERF_SAMPLE_IP;
	attr.disabled = 1;
	fd = open_own(attr);
	ASSERT_GE(fd, 0);
	page = mmap(NULL, (RING_PAGES + 1) * getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	ASSERT_NE(page, MAP_FAILED);

	piece(fd, PERF_EVENT_IOC_ENABLE);
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);

	next_record = (const char *)page + page->data_offset;
	records_end = next_record + page->data_head;
}

static const struct sample *next_sample(void)
{
	while (next_record < records_end) {
		const struct sample *sample = (const void *)next_record;

		next_record += sample->header.size;
		if (sample->header.type == PERF_RECORD_SAMPLE)
			return sample;
	}
	return NULL;
}

static void check_next_ip(struct __test_metadata *_metadata, const char *ip)
{
	const struct sample *sample = next_sample();

	ASSERT_NE(sample, NULL);
	ASSERT_EQ(sample->ip, (__u64)ip);
}

/* The address after the @n-th instruction of a round of nops, from 0. */
static const char *after_in_round(int n)
{
	if (n < NOPS)
		return nops_loop + n + 1;
	return n == NOPS ? nops_jnz : nops_loop;
}

TEST(instruction_overflow_is_precise)
{
	const int period = 1009, round = NOPS + 2;

	record(_metadata, INSTRUCTIONS(USER_ONLY), period, nops);
	/* The MOV is instruction 1. */
	for (int n = period; n < ROUNDS * round; n += period)
		check_next_ip(_metadata, after_in_round((n - 2) % round));
}

TEST(cycle_overflow_is_precise)
{
	/* The taken JNZ has two cycles, and an overflow in either comes after it. */
	const int period = 1013, round = NOPS + 3;

	record(_metadata, CYCLES(USER_ONLY), period, nops);
	for (int n = period; n < (ROUNDS - 1) * round; n += period)
		check_next_ip(_metadata, after_in_round((n - 2) % round));
}

TEST(branch_overflow_is_precise)
{
	record(_metadata, BRANCHES(USER_ONLY), 7, jumps);
	for (int n = 7; n <= 100; n += 7)
		check_next_ip(_metadata, jumps_start + 3 * n);
}

static struct perf_event_attr with_lbr(struct perf_event_attr attr, __u64 filter)
{
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = filter;
	return attr;
}

/* An interrupt's entries, or a context switch, can spoil an attempt. */
#define TEST_RETRIED(name)						\
	static bool name##_once(struct __test_metadata *_metadata);	\
	TEST(name)							\
	{								\
		bool passed = false;					\
									\
		for (int i = 0; i < 10 && !passed; i++)			\
			passed = name##_once(_metadata);		\
		EXPECT_TRUE(passed);					\
	}								\
	static bool name##_once(struct __test_metadata *_metadata)

/* It records the kernel too, so without the freeze the NMI would fill it. */
TEST_RETRIED(lbr_has_32_entries_and_freezes)
{
	const struct sample *sample;

	record(_metadata, with_lbr(BRANCHES(USER_ONLY),
				   BRANCH(ANY) | BRANCH(USER) | BRANCH(KERNEL)), 40, jumps);

	/* The second sample shows that the LBR has thawed. */
	for (int n = 40; n <= 80; n += 40) {
		sample = next_sample();
		if (!sample || sample->nr != 32)
			return false;
		for (int i = 0; i < 32; i++) {
			const struct perf_branch_entry *entry = &sample->lbr[i];

			if (entry->to != (__u64)jumps_start + 3 * (n - i) ||
			    entry->from != entry->to - 3 || entry->cycles != 2)
				return false;
		}
	}
	return true;
}

/* Were the loop recorded and dropped by software, the calls would be gone. */
TEST_RETRIED(lbr_filters_by_kind)
{
	const struct sample *sample;

	record(_metadata, with_lbr(INSTRUCTIONS(USER_ONLY), BRANCH(CALL) | BRANCH(USER)),
	       1500, nest);
	sample = next_sample();
	return sample && sample->nr == 4 && sample->lbr[0].from == (__u64)nest_inner &&
	       sample->lbr[3].from == (__u64)nest_outer;
}

/* Likewise the kernel's branches would have pushed out the jump. */
TEST_RETRIED(lbr_filters_by_ring)
{
	const struct sample *sample;

	record(_metadata, with_lbr(INSTRUCTIONS(USER_ONLY), BRANCH(ANY) | BRANCH(USER)),
	       20, system_entry);
	sample = next_sample();
	return sample && sample->nr == 1 && sample->lbr[0].from == (__u64)system_entry_start;
}

TEST_RETRIED(lbr_records_system_calls)
{
	const struct sample *sample;

	record(_metadata, with_lbr(INSTRUCTIONS(USER_ONLY),
				   BRANCH(ANY) | BRANCH(USER) | BRANCH(KERNEL)), 20, system_entry);
	sample = next_sample();
	return sample && sample->nr == 32 && (__s64)sample->lbr[0].from < 0 &&
	       sample->lbr[0].to == (__u64)system_entry_syscall + 2;
}

TEST_RETRIED(lbr_call_stack)
{
	const struct sample *sample;

	record(_metadata, with_lbr(INSTRUCTIONS(USER_ONLY),
				   BRANCH(CALL_STACK) | BRANCH(USER)), 1500, nest);
	sample = next_sample();
	return sample && sample->nr == 2 && sample->lbr[0].from == (__u64)nest_inner &&
	       sample->lbr[1].from == (__u64)nest_outer;
}

/* The driver saves and restores it, with XRSTORS if the CPU has that. */
TEST(lbr_call_stack_follows_its_task)
{
	const struct sample *sample;

	move_to_cpu(nth_cpu(0));
	mover_cpus = 1UL << nth_cpu(1);
	record(_metadata, with_lbr(INSTRUCTIONS(USER_ONLY),
				   BRANCH(CALL_STACK) | BRANCH(USER)), 1500, mover);
	sample = next_sample();
	ASSERT_NE(sample, NULL);
	ASSERT_EQ(sample->nr, 1ULL);
	EXPECT_EQ(sample->lbr[0].from, (__u64)mover_start);
}

int main(int argc, char **argv)
{
	/* need_lbr() tries a counting event, which on AMD gets no LBR before Linux 6.10. */
	need_pmu();
	return test_harness_run(argc, argv);
}
