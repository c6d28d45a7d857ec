// SPDX-License-Identifier: GPL-2.0
/* Make some writes, or run a command, and print what a function cost per call. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sample.h"
#include "func_cost.h"
#include "func_cost.skel.h"

#define WRITES	1000

/* Its few instructions are as near to none as a kernel function gets. */
#define EMPTY_FUNCTION	"write_null"

static const char help[] =
	"Usage: pmu_func_cost [FUNCTION] [-- COMMAND...]\n"
	"Print the cycles, instructions and cache misses per call of a kernel function,\n"
	"by default vfs_write.  The calls are those of the command's first thread, or\n"
	"else of 1000 writes to /dev/null.\n";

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

static void make_writes(void)
{
	write_to_null(WRITES);
}

/* One pinned group: they count all the time, or reads say -EBUSY. */
static void open_events(int tid, int fds[static NR_EVENTS])
{
	struct perf_event_attr attr = HARDWARE_EVENT(CPU_CYCLES);

	for (int i = 0; i < NR_EVENTS; i++) {
		attr.config = events[i].config;
		attr.pinned = !i;
		fds[i] = -1;
		if (i < CACHE_REFERENCES || has_event(attr))
			fds[i] = open_task_event(events[i].name, attr, tid, i ? fds[0] : -1);
	}
}

struct result {
	__u64 calls;
	struct cost costs[NR_EVENTS];
	int fds[NR_EVENTS];
};

static struct result measure(const char *function, char **command)
{
	int child = start_child(command, make_writes);
	struct func_cost_bpf *skel;
	struct result result;

	open_events(child, result.fds);
	skel = func_cost_bpf__open_and_load();
	check_loaded(skel);
	for (int i = 0; i < NR_EVENTS; i++) {
		if (result.fds[i] >= 0)
			store_event(skel->maps.counters, i, result.fds[i]);
	}
	skel->links.on_entry = attach_to(skel->progs.on_entry, false, function);
	skel->links.on_return = attach_to(skel->progs.on_return, true, function);

	skel->bss->thread = child;
	run_child(child);

	check_reads(skel->bss->error);
	result.calls = skel->bss->calls;
	memcpy(result.costs, skel->bss->costs, sizeof(result.costs));
	func_cost_bpf__destroy(skel);

	if (!result.calls)
		errx(1, "%s never called %s\nName a function that is reached, such as %s.",
		     command ? command[0] : "writes to /dev/null", function,
		     command ? "vfs_read" : "ksys_write");
	if (!result.costs[CYCLES].total || !result.costs[INSTRUCTIONS].total)
		errx(1, "the counters opened but did not count\n"
			"In a virtual machine, check that the host's PMU works.");
	return result;
}

int main(int argc, char **argv)
{
	char **command = split_command(&argc, argv, help);
	const char *function = argc > 1 ? argv[1] : "vfs_write";
	struct result result, empty;
	const struct cost *costs = result.costs;

	if (argc > 2 || function[0] == '-')
		usage(help, argv[argc - 1]);

	result = measure(function, command);
	empty = measure(EMPTY_FUNCTION, NULL);

	printf("%s: %llu calls, the probes' own cost included\n", function, result.calls);
	printf("%-18s%10s%10s%10s%10s\n", "per call", "mean", "min", "max", "probes");
	for (int i = 0; i < NR_EVENTS; i++) {
		if (result.fds[i] < 0)
			printf("%-18s<not supported>\n", events[i].name);
		else
			printf("%-18s%10.1f%10llu%10llu%10llu\n", events[i].name,
			       (double)costs[i].total / result.calls, costs[i].min, costs[i].max,
			       empty.costs[i].min);
	}
	printf("\"probes\" is the min of " EMPTY_FUNCTION ", which is all but empty\n");
	if (costs[CACHE_REFERENCES].total && result.fds[CACHE_MISSES] >= 0)
		printf("%.2f%% of the cache references missed\n",
		       100.0 * costs[CACHE_MISSES].total / costs[CACHE_REFERENCES].total);
	return 0;
}
