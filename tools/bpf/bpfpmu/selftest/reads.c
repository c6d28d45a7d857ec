// SPDX-License-Identifier: GPL-2.0
/* Each way of reading a counter, around the known loop; and what a read costs. */
#include <errno.h>
#include <unistd.h>

#include "lib/btf.h"
#include "selftest/checks.h"
#include "selftest/code.h"
#include "selftest/report.h"
#include "selftest/rig.h"

#define ROUNDS	1000000

/* Real CPUs count a little extra at each interrupt, and the code around the loop counts too. */
#define SLACK(count)	((count) / 1000 + 500)

/* With @prog NULL, by read(2), which gives nothing if a pinned event has no counter. */
static __s64 read_count(int fd, struct bpf_program *prog)
{
	__s64 count;

	if (prog)
		return run_once(prog);
	return read(fd, &count, sizeof(count)) > 0 ? count : -EBUSY;
}

static __s64 count_loop(int fd, struct bpf_program *prog)
{
	__s64 before = read_count(fd, prog), after;

	bpfpmu_known_loop(ROUNDS);
	after = read_count(fd, prog);
	if (before < 0 || after < 0)
		return before < 0 ? before : after;
	return after < before ? -ERANGE : after - before;
}

static void check_loop(const char *name, const char *event, struct bpf_program *prog, __s64 wanted)
{
	__s64 counts[TRIALS], count;
	int fd;

	if (!report_failure(name, open_own(own_attr(event), rig.skel->maps.counter, &fd))) {
		for (int i = 0; i < TRIALS; i++)
			counts[i] = count_loop(fd, prog);
		count = median_or_error(counts);
		if (!report_failure(name, as_error(count)))
			report_range(name, count, wanted - SLACK(wanted), wanted + SLACK(wanted));
	}
	close_own(fd);
}

static void check_way(const char *way, bool present, struct bpf_program *prog)
{
	const char *name = format_string("instructions of a loop, by %s", way);

	if (present)
		check_loop(name, "instructions:u", prog, LOOP_INSTRUCTIONS(ROUNDS));
	else
		report_absent(name, "The bpf-pmu patches add it.");
}

void check_reads(void)
{
	struct selftest_bpf *skel = rig.skel;

	check_way("read(2)", true, NULL);
	check_way("bpf_perf_event_read()", true, skel->progs.by_read);
	check_way("bpf_perf_event_read_value()", bpf_program__autoload(skel->progs.by_read_value),
		  skel->progs.by_read_value);
	check_way("bpf_perf_event_read_batch()",
		  kernel_has_type("bpf_perf_event_read_batch", BTF_KIND_FUNC),
		  skel->progs.by_batch);
	check_loop("branches of a loop, by bpf_perf_event_read()", "branches:u",
		   skel->progs.by_read, LOOP_BRANCHES(ROUNDS));
	report_cost("a read", skel->progs.cost_of_read, NULL);
}
