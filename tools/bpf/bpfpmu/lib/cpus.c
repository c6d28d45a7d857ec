// SPDX-License-Identifier: GPL-2.0
/* The machine's CPUs.  See cpus.h. */
#include <string.h>

#include <bpf/libbpf.h>

#include "lib/cpus.h"
#include "lib/files.h"

struct error *check_cpus(void)
{
	int count = libbpf_num_possible_cpus();
	struct perf_cpu_map *possible;

	if (count < 0)
		return failure("cannot count the CPUs: %s\nMount sysfs on /sys.", strerror(-count));

	possible = perf_cpu_map__new(read_line("/sys/devices/system/cpu/possible"));
	if (possible && perf_cpu_map__max(possible).cpu + 1 != count)
		return failure("libbpf and perf differ on the number of CPUs, which are %s\n"
			       "bpfpmu needs them to have no gap.  Use perf stat here.",
			       format_cpus(possible));
	return NULL;
}

int possible_cpus(void)
{
	return libbpf_num_possible_cpus();
}

bool cpu_is_in(const struct perf_cpu_map *cpus, int cpu)
{
	return !cpus || perf_cpu_map__has(cpus, (struct perf_cpu){ cpu });
}

bool cpu_is_online(int cpu)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	bool found = perf_cpu_map__has(online, (struct perf_cpu){ cpu });

	perf_cpu_map__put(online);
	return found;
}

bool move_to_cpu(int cpu)
{
	cpu_set_t one[MAX_CPU_SETS];

	CPU_ZERO_S(sizeof(one), one);
	CPU_SET_S(cpu, sizeof(one), one);
	return !sched_setaffinity(0, sizeof(one), one);
}

const char *format_cpus(const struct perf_cpu_map *cpus)
{
	const char *text = "";

	for (int i = 0, count = perf_cpu_map__nr(cpus); i < count; i++) {
		int first = perf_cpu_map__cpu(cpus, i).cpu, last = first;

		while (i + 1 < count && perf_cpu_map__cpu(cpus, i + 1).cpu == last + 1) {
			last++;
			i++;
		}
		text = format_string(first == last ? "%s%s%d" : "%s%s%d-%d", text,
				     *text ? "," : "", first, last);
	}
	return text;
}
