/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the programs of "bpfpmu func", attaching them, and reading their tables. */
#ifndef BPFPMU_FUNC_PROBES_H
#define BPFPMU_FUNC_PROBES_H

#include "counters.h"
#include "follow.h"
#include "func.h"
#include "func_targets.h"
#include "func.skel.h"

/* After the functions' rows come those of calibration's function, and of its caller. */
#define EXTRA_ROWS	2

/* The links and programs behind some sites. */
struct probes {
	struct bpf_link **links;
	int nr_links;
	struct trampoline_link {
		int row, prog, link;
	} *trampolines;
	int nr_trampolines;
};

struct func_bpf *load_func(const struct targets *targets, const struct counter *counters,
			   int nr_events);

/* Exits, naming the function, if one cannot be probed. */
struct probes attach_sites(struct func_bpf *skel, const struct site *sites, int count);
void detach_sites(struct probes *probes);

/* The entries that the kernel has skipped for @row's trampoline, or for all kprobes. */
__u64 skipped_in_row(const struct probes *probes, int row);
__u64 skipped_kprobes(const struct func_bpf *skel);

/* What all CPUs have added up.  A row's cells and histograms are consecutive. */
struct tables {
	struct row *rows;
	struct cell *cells;
	struct hist *hists;
};

/* What has come since the last call.  @live: programs may be running elsewhere. */
struct tables take_tables(struct func_bpf *skel, bool live);
void free_tables(struct tables *tables);

/* Measure what the probes of each of the targets cost, and tell the programs. */
void calibrate(struct func_bpf *skel, const struct targets *targets,
	       const struct event_list *events);

#endif /* BPFPMU_FUNC_PROBES_H */
