// SPDX-License-Identifier: GPL-2.0
/* Snapshots from a recorder that other events and the CPU itself interfere with. */
#include <fcntl.h>
#include <linux/hw_breakpoint.h>

#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"
#include "snapshot.h"
#include "snapshot.skel.h"
#include "walk.h"

#ifdef __x86_64__

#define KERNEL_ANY	(BRANCH(KERNEL) | BRANCH(ANY))
#define USER_ANY	(BRANCH(USER) | BRANCH(ANY))

/* An interrupt or a context switch can spoil a round, but not most. */
#define ROUNDS		40

static struct snapshot_bpf *skel;
static struct snapshot *snapshot;

/* Record on this CPU, as a tool would, and take a snapshot in the program @name. */
static int start(const char *name, __u64 filter)
{
	skel = LOAD(snapshot, name);
	skel->bss->thread = gettid();
	skel->bss->size = sizeof(snapshot->entries);
	snapshot = &skel->bss->snapshot;
	move_to_cpu(nth_cpu(0));
	attach(find_program(skel->obj, name));

	return open_event(LBR_EVENT(filter, .pinned = 1), -1, nth_cpu(0), -1);
}

/* Another filter would leave few entries, or some of user space. */
static int rounds_with_the_kernels_branches(void)
{
	int good = 0;

	for (int round = 0; round < ROUNDS; round++) {
		int kernel = 0, entries;

		getpgid(0);
		entries = snapshot->ret / ENTRY_SIZE;
		for (int i = 0; i < entries; i++)
			kernel += (__s64)snapshot->entries[i].to < 0;
		good += kernel == entries && entries >= 12;
	}
	return good;
}

TEST(another_event_does_not_change_the_filter)
{
	static const __u64 others[] = { USER_ANY, BRANCH(KERNEL) | BRANCH(IND_JUMP) };

	ASSERT_GE(start("in_getpgid", KERNEL_ANY), 0);
	ASSERT_GT(rounds_with_the_kernels_branches(), ROUNDS / 2);

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		int fd = open_own(LBR_EVENT(others[i]));

		ASSERT_GE(fd, 0);
		EXPECT_GT(rounds_with_the_kernels_branches(), ROUNDS / 2);
		/* It must not get the other's branches either. */
		EXPECT_EQ(read_event(fd).running, 0ULL);
		close(fd);
		EXPECT_GT(rounds_with_the_kernels_branches(), ROUNDS / 2);
	}
}

static long watched;

/* A recorder that had stopped at the watchpoint would not have the walk's last step. */
static void check_watchpoint(struct __test_metadata *_metadata, bool in_kernel)
{
	int zero_fd = open("/dev/zero", O_RDONLY), fresh = 0, fd;

	ASSERT_GE(start("in_getpgid", USER_ANY), 0);
	fd = open_own((struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_W,
		.bp_addr = (__u64)&watched, .bp_len = HW_BREAKPOINT_LEN_1,
	});
	ASSERT_GE(fd, 0);

	for (int round = 0; round < ROUNDS; round++) {
		if (!in_kernel)
			__atomic_store_n(&watched, 0, __ATOMIC_RELAXED);
		else if (read(zero_fd, &watched, 1) != 1)
			break;
		walk(-1, 0);
		fresh += snapshot->entries[0].from == (__u64)walk_5;
	}
	EXPECT_EQ(read_event(fd).counter, (__u64)ROUNDS);
	EXPECT_GT(fresh, ROUNDS / 2);
}

TEST(runs_on_after_a_debug_exception_of_user_space)
{
	check_watchpoint(_metadata, false);
}

TEST(runs_on_after_a_debug_exception_of_the_kernel)
{
	check_watchpoint(_metadata, true);
}

/* AMD gives the address of a comparison that it has fused with the branch. */
TEST(each_source_is_a_branch)
{
	static const char * const paths[] = { "/proc/self/maps", "/dev/null", "/none", "/sys" };

	ASSERT_GE(start("all_over", KERNEL_ANY), 0);
	for (int i = 0; i < 400; i++)
		close(open(paths[i % ARRAY_SIZE(paths)], O_RDONLY));

	EXPECT_GT(skel->bss->sources_of_branches, 3000ULL);
	/* An interrupt's source is any instruction. */
	EXPECT_LT(skel->bss->other_sources, skel->bss->sources_of_branches / 200);
}

#endif /* __x86_64__ */

int main(int argc, char **argv)
{
	need_lbr();
	return test_harness_run(argc, argv);
}
