/* SPDX-License-Identifier: GPL-2.0 */
/* What the checks share: the BPF programs, and events of this thread, which keeps to one CPU. */
#ifndef BPFPMU_SELFTEST_RIG_H
#define BPFPMU_SELFTEST_RIG_H

#include <linux/perf_event.h>

#include "lib/error.h"
#include "selftest/selftest.skel.h"

/* An interrupt can spoil a trial, so each figure is the median of so many. */
#define TRIALS	21

extern struct rig {
	struct selftest_bpf *skel;
	bool has_gates;
} rig;

/* Leaves out the programs that this kernel would refuse. */
__checked struct error *load_rig(void);

/* The attributes of the generic event @name on this CPU.  It is pinned. */
struct perf_event_attr own_attr(const char *name);

/* Sets @fd to -1 if it fails.  With @map, the event also takes that map's slot. */
__checked struct error *open_own(struct perf_event_attr attr, struct bpf_map *map, int *fd);

/* Take the event off the PMU now, although a map may hold on to it. */
void close_own(int fd);

/* Run @prog in this thread, and return what it has left in "result"; or -errno. */
__s64 run_once(struct bpf_program *prog);

/* The least of @values if that is negative, and so an error; or else their median. */
__s64 median_or_error(__s64 values[static TRIALS]);

/* For such a result: NULL unless it is an error. */
struct error *as_error(__s64 result);

/* Report the cycles and the instructions that @prog measures, less those of @less, if any. */
void report_cost(const char *what, struct bpf_program *prog, struct bpf_program *less);

#endif /* BPFPMU_SELFTEST_RIG_H */
