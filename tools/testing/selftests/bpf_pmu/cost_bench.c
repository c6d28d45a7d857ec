// SPDX-License-Identifier: GPL-2.0
/*
 * What the helpers cost: instructions per read, and LBR entries per snapshot.
 *
 * Every figure is printed, on any kernel.  The ceilings are for x86-64 with
 * PARAVIRT_XXL, PREEMPT_DYNAMIC and IBT, no debugging, and mitigations=off.
 */
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"
#include "cost.skel.h"

/* The median of so many leaves out the first hit, and interrupts. */
#define HITS	21

static int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static int median(int *values)
{
	qsort(values, HITS, sizeof(*values), by_value);
	return values[HITS / 2];
}

FIXTURE(instructions) {
};

FIXTURE_VARIANT(instructions) {
	const char *program;
	int ceiling;
};

FIXTURE_VARIANT_ADD(instructions, read) { "read_twice", 38 };
FIXTURE_VARIANT_ADD(instructions, read_value) { "read_value_twice", 135 };

FIXTURE_SETUP(instructions)
{
}

FIXTURE_TEARDOWN(instructions)
{
}

TEST_F(instructions, apart)
{
	struct cost_bpf *skel = LOAD(cost, variant->program);
	int apart[HITS];

	store(skel->maps.instructions, 0, open_own(INSTRUCTIONS(.pinned = 1)));
	for (int i = 0; i < HITS; i++) {
		run(bpf_object__find_program_by_name(skel->obj, variant->program));
		ASSERT_GT(skel->bss->first, 0);
		ASSERT_GT(skel->bss->second, skel->bss->first);
		apart[i] = skel->bss->second - skel->bss->first;
	}

	ksft_print_msg("figure: %s %d\n", variant->program, median(apart));
	EXPECT_LE(median(apart), variant->ceiling);
}

/* The addresses of __x64_sys_umask, up to whatever symbol follows it. */
static bool find_umask(unsigned long long *start, unsigned long long *end)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	char name[128];

	*start = 0;
	while (file && fscanf(file, "%llx %*c %127s%*[^\n]", end, name) == 2) {
		if (!strcmp(name, "__x64_sys_umask"))
			*start = *end;
		else if (*start && *end > *start)
			return true;
	}
	return false;
}

FIXTURE(entries) {
};

FIXTURE_VARIANT(entries) {
	const char *program;
	bool at_exit;
	int ceiling;
};

FIXTURE_VARIANT_ADD(entries, fentry) { "fentry", false, 5 };
FIXTURE_VARIANT_ADD(entries, fexit) { "fexit", true, 4 };
FIXTURE_VARIANT_ADD(entries, kprobe) { "kprobe", false, 16 };
FIXTURE_VARIANT_ADD(entries, kretprobe) { "kretprobe", true, 16 };
FIXTURE_VARIANT_ADD(entries, kprobe_multi) { "kprobe_multi", false, 12 };
FIXTURE_VARIANT_ADD(entries, kretprobe_multi) { "kretprobe_multi", true, 15 };

FIXTURE_SETUP(entries)
{
}

FIXTURE_TEARDOWN(entries)
{
}

/*
 * Wasted entries are those newer than the traced code's last branch: the call
 * of the function, or its own return.  The event filters nothing, so that no
 * waste can hide by being dropped.
 */
TEST_F(entries, wasted)
{
	struct cost_bpf *skel = LOAD(cost, variant->program);
	unsigned long long start, end;
	int wasted[HITS];

	ASSERT_TRUE(find_umask(&start, &end));
	ASSERT_GE(open_own(LBR_EVENT(BRANCH(ANY) | BRANCH(KERNEL) | BRANCH(USER))), 0);
	attach(bpf_object__find_program_by_name(skel->obj, variant->program));

	for (int i = 0; i < HITS; i++) {
		const struct perf_branch_entry *entry = skel->bss->entries;
		int n;

		skel->bss->size = 0;
		umask(022);
		n = skel->bss->size / (long)sizeof(*entry);
		ASSERT_GT(n, 0);

		for (wasted[i] = 0; wasted[i] < n; wasted[i]++, entry++) {
			if (variant->at_exit ? entry->from >= start && entry->from < end :
					       entry->to == start)
				break;
		}
	}

	ksft_print_msg("figure: %s %d\n", variant->program, median(wasted));
	EXPECT_LE(median(wasted), variant->ceiling);
}

int main(int argc, char **argv)
{
	need_lbr();
	return test_harness_run(argc, argv);
}
