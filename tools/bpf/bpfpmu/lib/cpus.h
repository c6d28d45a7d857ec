/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's CPUs, and sets of them, where NULL stands for all. */
#ifndef BPFPMU_LIB_CPUS_H
#define BPFPMU_LIB_CPUS_H

#include <sched.h>

#include <perf/cpumap.h>

#include "lib/error.h"

/* One cpu_set_t has room for only 1,024 CPUs. */
#define MAX_CPU_SETS	(8192 / CPU_SETSIZE)

/* Fails if the possible CPUs have a gap, as their numbers then do not index per-CPU values. */
__checked struct error *check_cpus(void);

/* Valid once check_cpus() has passed. */
int possible_cpus(void);

bool cpu_is_in(const struct perf_cpu_map *cpus, int cpu);
bool cpu_is_online(int cpu);

/* Keep this thread to @cpu.  Returns false if it may not run there. */
bool move_to_cpu(int cpu);

/* Such as "0-3,8". */
const char *format_cpus(const struct perf_cpu_map *cpus);

#endif /* BPFPMU_LIB_CPUS_H */
