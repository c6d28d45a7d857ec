// SPDX-License-Identifier: GPL-2.0
/* What the checks share.  See rig.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <bpf/bpf_pmu.h>

#include "cli/messages.h"
#include "lib/arch.h"
#include "lib/counters.h"
#include "lib/programs.h"
#include "selftest/report.h"
#include "selftest/rig.h"

struct rig rig;

struct error *load_rig(void)
{
	struct selftest_bpf *skel = selftest_bpf__open();

	if (!skel)
		return load_error(-errno);

	rig.skel = skel;
	rig.has_gates = !bpf_pmu_try_map_flags(BPF_F_SAMPLE_GATE);
	bpf_map__set_map_flags(skel->maps.gated, rig.has_gates ? BPF_F_SAMPLE_GATE : 0);
	bpf_program__set_autoload(skel->progs.by_read_value,
				  !try_helper(BPF_FUNC_perf_event_read_value));
	bpf_program__set_autoload(skel->progs.plain_snapshot, ON_X86);
	bpf_program__set_autoload(skel->progs.held_snapshot, ON_X86 && kernel_has_at_probe());
	return load_error(selftest_bpf__load(skel));
}

struct perf_event_attr own_attr(const char *name)
{
	struct perf_event_attr attr;
	struct event_list list;

	or_die(parse_events(name, &list));
	attr = *(event_on_cpu(list.events, sched_getcpu()) ?: &list.events->variants[0].attr);
	attr.pinned = 1;
	return attr;
}

struct error *open_own(struct perf_event_attr attr, struct bpf_map *map, int *fd)
{
	__u32 slot = 0;
	int ret;

	ret = open_attr(attr, 0, -1, -1);
	*fd = ret < 0 ? -1 : ret;
	if (ret < 0)
		return failure("the event does not open: %s\n%s", strerror(-ret),
			       open_remedy(&attr, -ret));

	return map ? as_error(bpf_map_update_elem(bpf_map__fd(map), &slot, fd, BPF_ANY)) : NULL;
}

void close_own(int fd)
{
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	close(fd);
}

__s64 run_once(struct bpf_program *prog)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts);

	return bpf_prog_test_run_opts(bpf_program__fd(prog), &opts) ?: rig.skel->bss->result;
}

__s64 median_or_error(__s64 values[static TRIALS])
{
	qsort(values, TRIALS, sizeof(*values), compare_s64);
	return values[0] < 0 ? values[0] : values[TRIALS / 2];
}

struct error *as_error(__s64 result)
{
	if (result == -EBUSY)
		return failure("the PMU is busy\nStop whatever else is using it.");
	if (result == -ERANGE)
		return failure("a count has fallen");
	return result < 0 ? failure("the kernel answers: %s", strerror(-result)) : NULL;
}

static __s64 median_of_runs(struct bpf_program *prog)
{
	__s64 results[TRIALS];

	for (int i = 0; i < TRIALS; i++)
		results[i] = run_once(prog);
	return median_or_error(results);
}

static struct error *measure_cost(struct bpf_program *prog, struct bpf_program *less, __s64 *cost)
{
	__s64 whole = median_of_runs(prog), part = less ? median_of_runs(less) : 0;

	*cost = whole - part;
	if (!whole)
		return failure("the event opens, but does not count\n" DEAD_PMU_REMEDY);
	return as_error(whole) ?: as_error(part);
}

void report_cost(const char *what, struct bpf_program *prog, struct bpf_program *less)
{
	static const char * const events[] = { "cycles", "instructions" };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		const char *name = format_string("%s of %s", events[i], what);
		struct error *err;
		__s64 cost = 0;
		int fd;

		err = open_own(own_attr(events[i]), rig.skel->maps.counter, &fd);
		if (!report_failure(name, err ?: measure_cost(prog, less, &cost)))
			report_figure(name, cost);
		close_own(fd);
	}
}
