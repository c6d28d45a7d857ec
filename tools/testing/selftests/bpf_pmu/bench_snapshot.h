/* SPDX-License-Identifier: GPL-2.0 */
/* For the parts of pmu_bench that take snapshots. */
#ifndef BPF_PMU_BENCH_SNAPSHOT_H
#define BPF_PMU_BENCH_SNAPSHOT_H

#include "bench_probes.h"

/* Start the recorder.  If the machine has none, say that @what is left out. */
bool record_branches(const char *what);

/* The programs of @set leave a snapshot in @entries, and the helper's result in @size. */
struct snapshot_probes {
	struct bpf_object *obj;
	const char *set;
	const struct perf_branch_entry *entries;
	long *size;
};

/* The entries that one kind wastes, or the helper's error. */
long measure_waste(const struct snapshot_probes *probes, const struct probe_kind *kind);

void report_waste(const struct snapshot_probes *probes);

#endif /* BPF_PMU_BENCH_SNAPSHOT_H */
