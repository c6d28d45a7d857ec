// SPDX-License-Identifier: GPL-2.0
/* bpf_get_branch_snapshot(), against branches at known addresses. */
#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"
#include "snapshot.h"
#include "snapshot.skel.h"
#include "walk.h"

#ifdef __x86_64__

#define POISON		0x55
#define USER_ANY	(BRANCH(USER) | BRANCH(ANY))
#define ALL_ANY		(BRANCH(KERNEL) | USER_ANY)

/* An interrupt or a context switch can spoil an attempt, but few of them. */
#define ATTEMPTS	20
#define MOST		15

static const struct {
	const char *from, *to;
	unsigned int type;
} steps[] = {
	{ walk_0, walk_1, PERF_BR_UNCOND },
	{ walk_1, walk_2, PERF_BR_COND },
	{ walk_2, walk_3, PERF_BR_CALL },
	{ walk_3, walk_4, PERF_BR_IND_CALL },
	{ walk_4, walk_5, PERF_BR_RET },
	{ walk_5, walk_end, PERF_BR_UNCOND },
};

static struct snapshot_bpf *skel;
static struct snapshot *snapshot;

static void prepare(__u32 size, __u64 flags)
{
	skel->bss->size = size;
	skel->bss->flags = flags;
	memset(snapshot, POISON, sizeof(*snapshot));
}

/* Zeros from the last entry to the buffer's end, and nothing beyond it. */
static bool tail_is_right(void)
{
	const unsigned char *bytes = (void *)snapshot->entries;

	for (size_t i = snapshot->ret > 0 ? snapshot->ret : 0;
	     i < sizeof(snapshot->entries); i++) {
		if (bytes[i] != (i < skel->bss->size ? 0 : POISON))
			return false;
	}
	return true;
}

/* Is the snapshot exactly the steps whose digits are @wanted, newest first? */
static bool holds_steps(const char *wanted, bool typed)
{
	if (snapshot->ret != (long)strlen(wanted) * ENTRY_SIZE)
		return false;

	for (int i = 0; wanted[i]; i++) {
		const struct perf_branch_entry *entry = &snapshot->entries[i];
		int step = wanted[i] - '0';

		if (entry->from != (__u64)steps[step].from ||
		    entry->to != (__u64)steps[step].to ||
		    (typed && entry->type != steps[step].type))
			return false;
	}
	return true;
}

/* A new event starts with an empty LBR, so the walk is all that it sees. */
static void check_walk(struct __test_metadata *_metadata, __u64 filter,
		       __u32 size, const char *wanted)
{
	int seen = 0;

	for (int i = 0; i < ATTEMPTS; i++) {
		int fd = open_own(LBR_EVENT(filter, USER_ONLY, .disabled = 1));

		ASSERT_GE(fd, 0);
		prepare(size, 0);
		walk(fd, PERF_EVENT_IOC_ENABLE);
		close(fd);
		ASSERT_TRUE(tail_is_right());
		seen += holds_steps(wanted, filter & BRANCH(TYPE_SAVE));
	}
	ASSERT_GE(seen, MOST)
		TH_LOG("wanted steps \"%s\"; the last snapshot returned %ld",
		       wanted, snapshot->ret);
}

static void check_error(struct __test_metadata *_metadata, __u32 size,
			__u64 flags, long err)
{
	prepare(size, flags);
	getpgid(0);
	EXPECT_EQ(snapshot->ret, err);
	EXPECT_TRUE(tail_is_right());
}

static void load(const char *first, const char *second)
{
	skel = LOAD(snapshot, first, second);
	skel->bss->thread = gettid();
	snapshot = &skel->bss->snapshot;
	move_to_cpu(nth_cpu(0));
}

FIXTURE(lbr) {
};

FIXTURE_SETUP(lbr)
{
	load("in_getpgid", NULL);
	attach(skel->progs.in_getpgid);
}

FIXTURE_TEARDOWN(lbr)
{
}

#define WHOLE	sizeof(snapshot->entries)

TEST_F(lbr, short_stack_has_only_valid_entries)
{
	check_walk(_metadata, USER_ANY, WHOLE, "543210");
}

TEST_F(lbr, small_buffer_gets_the_newest)
{
	check_walk(_metadata, USER_ANY, ENTRY_SIZE, "5");
	check_walk(_metadata, USER_ANY, 4 * ENTRY_SIZE - 1, "543");
}

TEST_F(lbr, filters)
{
	check_walk(_metadata, BRANCH(USER) | BRANCH(COND), WHOLE, "1");
	check_walk(_metadata, BRANCH(USER) | BRANCH(ANY_CALL), WHOLE, "32");
	check_walk(_metadata, BRANCH(USER) | BRANCH(IND_CALL), WHOLE, "3");
	check_walk(_metadata, BRANCH(USER) | BRANCH(ANY_RETURN), WHOLE, "4");
	check_walk(_metadata, BRANCH(USER) | BRANCH(IND_JUMP), WHOLE, "");
	check_walk(_metadata, USER_ANY | BRANCH(TYPE_SAVE), WHOLE, "543210");
}

TEST_F(lbr, call_stack)
{
	if (!lbr_has_call_stack())
		SKIP(return, "the LBR has no call-stack mode");

	check_walk(_metadata, BRANCH(USER) | BRANCH(CALL_STACK), WHOLE, "2");
}

TEST_F(lbr, nothing_once_the_event_is_gone)
{
	int fd;

	check_error(_metadata, WHOLE, 0, -ENOENT);

	fd = open_own(LBR_EVENT(ALL_ANY));
	prepare(WHOLE, 0);
	getpgid(0);
	EXPECT_GT(snapshot->ret, 0);

	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	check_error(_metadata, WHOLE, 0, -ENOENT);
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
	close(fd);
	check_error(_metadata, WHOLE, 0, -ENOENT);
}

TEST_F(lbr, bad_arguments)
{
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);

	check_error(_metadata, WHOLE, 1, -EINVAL);
	check_error(_metadata, WHOLE, 1ULL << 32, -EINVAL);
	check_error(_metadata, ENTRY_SIZE - 1, 0, -EINVAL);
	check_error(_metadata, 0, 0, -EINVAL);
}

TEST(flags_must_be_initialised)
{
	const struct bpf_insn insns[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = 1, .src_reg = 10 },
		{ .code = BPF_ALU64 | BPF_ADD | BPF_K, .dst_reg = 1, .imm = -24 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 2, .imm = 24 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_branch_snapshot },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	char log[1024] = "";
	struct bpf_prog_load_opts opts = {
		.sz = sizeof(opts), .log_buf = log, .log_size = sizeof(log),
	};

	EXPECT_EQ(bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", insns,
				ARRAY_SIZE(insns), &opts), -EACCES);
	EXPECT_NE(strstr(log, "R3 !read_ok"), NULL);
}

/* Does the snapshot hold after_loop's loop, and its call of the helper? */
static bool holds_loop(void)
{
	int n = snapshot->ret / ENTRY_SIZE;
	const struct perf_branch_entry *oldest = &snapshot->entries[n - 1];

	/* A debugging kernel branches before it stops the recorder. */
	return n >= 8 && oldest[0].from == oldest[-1].from &&
	       oldest[0].to == oldest[-1].to && oldest->to < oldest->from;
}

static void check_still_recording(struct __test_metadata *_metadata)
{
	int seen = 0;

	for (int i = 0; i < ATTEMPTS; i++) {
		run(skel->progs.after_loop);
		seen += holds_loop();
	}
	ASSERT_GE(seen, MOST);
}

TEST(in_the_overflow_handler)
{
	struct disturbance *d;
	int fd;

	load("in_overflow", "after_loop");
	d = &skel->bss->disturbance;
	store(skel->maps.counter, 0, open_own(INSTRUCTIONS(.pinned = 1)));
	fd = open_own(LBR_EVENT(ALL_ANY, .sample_period = 100003));
	attach_to_event(skel->progs.in_overflow, fd);

	/* With KASAN, attaching can take 200 periods by itself. */
	event_ioctl(fd, PERF_EVENT_IOC_RESET);
	while (read_event(fd).counter < 200 * 100003)
		;
	check_still_recording(_metadata);

	EXPECT_GT(d->snapshots, 100ULL);
	EXPECT_EQ(d->counted, 0ULL);
	EXPECT_EQ(d->overwritten, 0ULL);
}

TEST(while_the_pmu_is_disabled)
{
	struct disturbance *d;
	int fd;

	load("in_pmu_start", "after_loop");
	d = &skel->bss->disturbance;
	store(skel->maps.counter, 0, open_own(INSTRUCTIONS(.pinned = 1)));
	ASSERT_GE(open_own(LBR_EVENT(ALL_ANY)), 0);
	fd = open_own(BRANCHES());
	attach(skel->progs.in_pmu_start);

	for (int i = 0; i < 20; i++) {
		event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
		event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
	}
	check_still_recording(_metadata);

	EXPECT_GE(d->snapshots, 20ULL);
	EXPECT_EQ(d->counted, 0ULL);
	EXPECT_EQ(d->recorded, 0ULL);
}

/* A period that some runs of after_loop fit into. */
static __u64 period_beyond_a_snapshot(void)
{
	const int runs = 100;
	int fd = open_own(LBR_EVENT(ALL_ANY));
	__u64 cycles;

	for (int i = 0; i < runs; i++)
		run(skel->progs.after_loop);
	cycles = read_event(fd).counter;
	close(fd);

	/* The prime keeps the overflows from falling at the same place of each run. */
	return 2 * cycles / runs + 20011;
}

/*
 * An overflow in the middle of a snapshot must neither restart the recorder nor
 * leave it stopped, and a snapshot in that overflow must be refused.
 */
TEST_F(lbr, overflow_in_a_snapshot)
{
	int undisturbed = 0, spoilt = 0, interrupted = 0, fd;
	__u64 period;

	load("interrupter", "after_loop");
	period = period_beyond_a_snapshot();
	fd = open_own(LBR_EVENT(ALL_ANY, .sample_period = period));
	attach_to_event(skel->progs.interrupter, fd);

	for (int i = 0; i < 100000 && (interrupted < 200 || undisturbed < 200); i++) {
		run(skel->progs.after_loop);
		if (skel->bss->nmis_before_stop)
			continue;
		if (!skel->bss->nmis_after_stop) {
			undisturbed += holds_loop();
		} else if (interrupted < 200) {
			interrupted++;
			spoilt += !holds_loop();
		}
	}
	check_still_recording(_metadata);

	EXPECT_EQ(interrupted, 200);
	EXPECT_GE(undisturbed, 200);
	/* A timer can interrupt the loop too, but seldom. */
	EXPECT_LT(spoilt, 10);
}

#else /* __x86_64__ */

TEST(unsupported)
{
	static const struct perf_branch_entry zeros[ENTRIES];
	struct snapshot_bpf *skel = LOAD(snapshot, "in_getpgid");
	struct snapshot *snapshot = &skel->bss->snapshot;

	skel->bss->thread = gettid();
	skel->bss->size = sizeof(zeros);
	memset(snapshot, 0x55, sizeof(*snapshot));
	attach(skel->progs.in_getpgid);
	getpgid(0);

	EXPECT_EQ(snapshot->ret, -ENOENT);
	EXPECT_EQ(memcmp(snapshot->entries, zeros, sizeof(zeros)), 0);
}

#endif /* __x86_64__ */

int main(int argc, char **argv)
{
#ifdef __x86_64__
	need_lbr();
#else
	need_pmu();
#endif
	return test_harness_run(argc, argv);
}
