/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching programs to the entries and the returns of kernel functions. */
#ifndef BPFPMU_LIB_PROBES_H
#define BPFPMU_LIB_PROBES_H

#include <bpf/libbpf.h>

#include "lib/targets.h"

struct program_pair {
	struct bpf_program *entry, *exit;
};

/* Those that the sites need must be loaded.  Each gets its site's union cookie. */
struct probe_programs {
	struct program_pair trampoline, kernel;
};

/* The links and programs behind some sites. */
struct probes {
	struct bpf_link **links;
	int nr_links;
	struct trampoline_link {
		int row;
		bool exit;
		int prog, link;
	} *trampolines;
	int nr_trampolines;
};

/* Fails, naming the function, if one cannot be probed. */
__checked struct error *attach_sites(struct probes *probes, const struct probe_programs *programs,
				     const struct site *sites, int count);
void detach_sites(struct probes *probes);

/* The entries, or the exits, that the kernel has skipped for @row's trampolines. */
__u64 skipped_in_row(const struct probes *probes, int row, bool exit);

#endif /* BPFPMU_LIB_PROBES_H */
