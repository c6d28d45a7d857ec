// SPDX-License-Identifier: GPL-2.0
/* That a snapshot has the known loop's branches; how many entries it wastes; what it costs. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/arch.h"
#include "lib/ksyms.h"
#include "selftest/checks.h"
#include "selftest/code.h"
#include "selftest/report.h"
#include "selftest/rig.h"

#define ROUNDS		100

/* The way to the system call takes a few entries, and some recorders have only 8. */
#define LEAST_PERCENT	25

/* A return thunk of a mitigation, and AMD's guesses, come before the hold. */
#define MOST_HELD_WASTE	4

static struct error *start_recorder(__u64 rings, int *fd)
{
	struct perf_event_attr attr = own_attr("cycles");

	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | rings;
	return open_own(attr, NULL, fd);
}

static __s64 percent_in_loop(const struct perf_branch_entry *entries, int count)
{
	int found = 0;

	for (int i = 0; i < count; i++)
		found += entries[i].from == (unsigned long)known_loop_branch &&
			 entries[i].to == (unsigned long)known_loop_head;
	return count ? 100 * found / count : 0;
}

/* Those that are newer than the probed function's last branch. */
static __s64 count_wasted(const struct perf_branch_entry *entries, int count)
{
	const struct ksym *probed = ksym_named(PROBED_FUNCTION, NULL);

	for (int i = 0; i < count; i++) {
		const struct ksym *from = ksym_at(entries[i].from);

		if (from && probed && from->start == probed->start)
			return i;
	}
	return count ?: -ENODATA;
}

/* The median of what @judge says of @prog's snapshots. */
static struct error *judge_snapshots(struct bpf_program *prog, __u64 rings,
				     __s64 (*judge)(const struct perf_branch_entry *, int),
				     __s64 *result)
{
	struct bpf_link *link = bpf_program__attach(prog);
	typeof(rig.skel->bss) bss = rig.skel->bss;
	__s64 results[TRIALS];
	struct error *err;
	int fd = -1;

	err = link ? start_recorder(rings, &fd) : load_error(-errno);
	for (int i = 0; i < TRIALS && !err; i++) {
		bss->size = -ENODATA;
		bpfpmu_known_loop(ROUNDS);
		getpgid(0);
		results[i] = bss->size < 0 ? bss->size :
			     judge(bss->entries, bss->size / sizeof(*bss->entries));
	}
	close_own(fd);
	bpf_link__destroy(link);

	*result = err ? 0 : median_or_error(results);
	return err ?: as_error(*result);
}

static void check_held_waste(__u64 rings)
{
	const char *name = "entries wasted in fexit, with BPF_F_BRANCH_AT_PROBE";
	struct bpf_program *prog = rig.skel->progs.held_snapshot;
	__s64 wasted;

	if (!bpf_program__autoload(prog))
		report_absent(name, "The bpf-pmu patches add it, except with PREEMPT_RT.");
	else if (report_failure(name, judge_snapshots(prog, rings, count_wasted, &wasted)))
		return;
	else if (!rig.skel->bss->held)
		report_absent(name, "The probe cannot hold this CPU's recorder.");
	else
		report_range(name, wasted, 0, MOST_HELD_WASTE);
}

void check_snapshots(void)
{
	const __u64 both = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_USER;
	const char *name = "percent of a snapshot that is the loop's branch";
	struct bpf_program *plain = rig.skel->progs.plain_snapshot;
	__s64 result;
	int fd;

	if (!ON_X86 || start_recorder(PERF_SAMPLE_BRANCH_KERNEL, &fd)) {
		report_absent("snapshots", "This CPU, or its hypervisor, records no branches.");
		return;
	}
	report_cost("a snapshot", rig.skel->progs.cost_of_snapshot, rig.skel->progs.cost_of_read);
	close_own(fd);

	if (!report_failure(name, judge_snapshots(plain, PERF_SAMPLE_BRANCH_USER, percent_in_loop,
						  &result)))
		report_range(name, result, LEAST_PERCENT, 100);

	/* With no filter, so that no waste can hide by being dropped. */
	name = "entries wasted in fexit";
	if (report_failure(name, ksyms_load()))
		return;
	if (!report_failure(name, judge_snapshots(plain, both, count_wasted, &result)))
		report_figure(name, result);
	check_held_waste(both);
}
