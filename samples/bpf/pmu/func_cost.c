// SPDX-License-Identifier: GPL-2.0
/* Make some writes, and print what a function on their path cost per call. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sample.h"
#include "func_cost.h"
#include "func_cost.skel.h"

#define WRITES	1000

static const char help[] =
	"Usage: pmu_func_cost [FUNCTION]\n"
	"Print the cycles, instructions and cache misses per call of a kernel function\n"
	"that a write to /dev/null reaches: vfs_write, unless another is named.\n";

static const struct {
	const char *name;
	__u64 config;
} events[NR_EVENTS] = {
	[CYCLES]		= { "cycles", PERF_COUNT_HW_CPU_CYCLES },
	[INSTRUCTIONS]		= { "instructions", PERF_COUNT_HW_INSTRUCTIONS },
	[CACHE_REFERENCES]	= { "cache-references", PERF_COUNT_HW_CACHE_REFERENCES },
	[CACHE_MISSES]		= { "cache-misses", PERF_COUNT_HW_CACHE_MISSES },
};

static struct bpf_link *attach_to(struct bpf_program *prog, bool ret,
				  const char *function)
{
	struct bpf_link *link = bpf_program__attach_kprobe(prog, ret, function);

	if (!link)
		errx(1, "cannot probe %s: %s\n"
			"Pick one from /sys/kernel/tracing/available_filter_functions.",
		     function, strerror(errno));
	return link;
}

static void print_cost(const char *name, const struct cost *cost, __u64 calls)
{
	printf("%-18s%10.1f%10llu%10llu\n", name, (double)cost->total / calls,
	       cost->min, cost->max);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = HARDWARE_EVENT(CPU_CYCLES);
	const char *function = argc > 1 ? argv[1] : "vfs_write";
	struct func_cost_bpf *skel;
	int fds[NR_EVENTS];
	const struct cost *costs;
	__u64 calls;

	if (argc > 2 || function[0] == '-')
		usage(help, argv[argc - 1]);

	/* One pinned group: they count all the time, or reads say -EBUSY. */
	for (int i = 0; i < NR_EVENTS; i++) {
		attr.config = events[i].config;
		attr.pinned = !i;
		fds[i] = -1;
		if (i < CACHE_REFERENCES || has_event(attr))
			fds[i] = open_own_event(events[i].name, attr, i ? fds[0] : -1);
	}

	skel = func_cost_bpf__open_and_load();
	check_loaded(skel);
	for (int i = 0; i < NR_EVENTS; i++) {
		if (fds[i] >= 0)
			store_event(skel->maps.counters, i, fds[i]);
	}
	skel->links.on_entry = attach_to(skel->progs.on_entry, false, function);
	skel->links.on_return = attach_to(skel->progs.on_return, true, function);

	skel->bss->thread = gettid();
	write_to_null(WRITES);
	skel->bss->thread = -1;

	check_reads(skel->bss->error);
	calls = skel->bss->calls;
	costs = skel->bss->costs;
	if (!calls)
		errx(1, "%d writes to /dev/null never called %s\n"
			"Name a function that they reach, such as ksys_write.",
		     WRITES, function);
	if (!costs[CYCLES].total || !costs[INSTRUCTIONS].total)
		errx(1, "the counters opened but did not count\n"
			"In a virtual machine, check that the host's PMU works.");

	printf("%s: %llu calls, the probes' own cost included\n", function, calls);
	printf("%-18s%10s%10s%10s\n", "per call", "mean", "min", "max");
	for (int i = 0; i < NR_EVENTS; i++) {
		if (fds[i] >= 0)
			print_cost(events[i].name, &costs[i], calls);
		else
			printf("%-18s<not supported>\n", events[i].name);
	}
	if (costs[CACHE_REFERENCES].total && fds[CACHE_MISSES] >= 0)
		printf("%.2f%% of the cache references missed\n",
		       100.0 * costs[CACHE_MISSES].total / costs[CACHE_REFERENCES].total);

	func_cost_bpf__destroy(skel);
	return 0;
}
