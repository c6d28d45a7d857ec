// SPDX-License-Identifier: GPL-2.0
/* Write on every CPU, or run a command, and print the count that the kprobe last saw. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sample.h"
#include "write_cycles.skel.h"

#define WRITES_PER_CPU	1000

static const char help[] =
	"Usage: pmu_write_cycles [rNNNN] [-- COMMAND...]\n"
	"Print each CPU's cycle count, as a kprobe on write(2) reads it.\n"
	"rNNNN counts a raw event instead, in hex: r00c4 is Intel's branches,\n"
	"and r11 is Arm's cycles.\n";

static __u64 parse_raw_event(const char *arg)
{
	const char *digits = arg + (arg[0] == 'r');
	__u64 config;
	char *end;

	errno = 0;
	config = strtoull(digits, &end, 16);
	/* strtoull() would also take a sign and leading space. */
	if (errno || *end || !strspn(digits, "0123456789abcdefABCDEF"))
		usage(help, arg);
	return config;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = HARDWARE_EVENT(CPU_CYCLES);
	char **command = split_command(&argc, argv, help);
	struct write_cycles_bpf *skel;
	const char *name = "cycles";
	bool counted = false;
	__u32 zero = 0;
	int cpus, *fds;
	__u64 *counts;

	if (argc > 2)
		usage(help, argv[2]);
	if (argc > 1) {
		name = argv[1];
		attr.type = PERF_TYPE_RAW;
		attr.config = parse_raw_event(name);
	}

	fds = open_cpu_events(name, attr);
	skel = write_cycles_bpf__open_and_load();
	check_loaded(skel);
	store_cpu_events(skel->maps.counters, fds);
	if (write_cycles_bpf__attach(skel))
		err(1, "cannot put a kprobe on write(2)");

	cpus = libbpf_num_possible_cpus();
	if (command)
		run_child(start_child(command, NULL));
	for (int cpu = 0; cpu < cpus && !command; cpu++) {
		if (fds[cpu] >= 0 && move_to_cpu(cpu))
			write_to_null(WRITES_PER_CPU);
	}
	write_cycles_bpf__detach(skel);
	check_reads(skel->bss->error);

	counts = calloc(cpus, sizeof(*counts));
	if (!counts || bpf_map__lookup_elem(skel->maps.latest, &zero, sizeof(zero),
					    counts, cpus * sizeof(*counts), 0))
		err(1, "cannot fetch the counts");

	/* A PMU takes any raw code, and counts nothing for one that it lacks. */
	for (int cpu = 0; cpu < cpus; cpu++)
		counted |= counts[cpu] != 0;
	if (!counted)
		errx(1, "%s counted nothing on any CPU\n"
			"Either nothing wrote, or this PMU lacks the event; see \"perf list\".",
		     name);

	printf("CPU  %s at the last write(2)\n", name);
	for (int cpu = 0; cpu < cpus; cpu++) {
		if (counts[cpu])
			printf("%3d  %llu\n", cpu, counts[cpu]);
		else
			printf("%3d  <%s>\n", cpu,
			       fds[cpu] < 0 ? "offline" : "not counted");
	}

	write_cycles_bpf__destroy(skel);
	free(counts);
	free(fds);
	return 0;
}
