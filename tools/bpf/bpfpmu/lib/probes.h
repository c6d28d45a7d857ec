/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching programs to the entries and the returns of kernel functions. */
#ifndef BPFPMU_LIB_PROBES_H
#define BPFPMU_LIB_PROBES_H

#include <bpf/libbpf.h>

#include "lib/targets.h"

/* The most that a session may take of the kernel's memory. */
#define MAX_PROBE_MEMORY	(2ULL << 30)

struct program_pair {
	struct bpf_program *entry, *exit;
};

/* Those that the sites need must be loaded.  Each gets its site's union cookie. */
struct probe_programs {
	struct program_pair trampoline, kprobe;
	struct bpf_program *session;	/* if it is loaded, it stands for the pair of kprobes */
};

/* The links and programs behind some sites. */
struct probes {
	struct probe_link {
		enum method method;
		int row;		/* with BY_TRAMPOLINE */
		bool exit;		/* it sees only those */
		int prog, fd;
		struct bpf_link *link;	/* with BY_KPROBE, whose program is not its own */
	} *links;
	int count;
};

/* Fails, naming the function, if one cannot be probed. */
__checked struct error *attach_sites(struct probes *probes, const struct probe_programs *programs,
				     const struct site *sites, int count);
void detach_sites(struct probes *probes);

/* The entries, or the exits, that the kernel has skipped for @row's own trampolines. */
__u64 skipped_in_row(const struct probes *probes, int row, bool exit);

/* The same for all sites of another @method, of which the kernel keeps only the sum. */
__u64 skipped_by_method(const struct probes *probes, enum method method, bool exit);

/* The hits that got no further than the link @fd's kprobe: it had no room for a return, say. */
__u64 missed_by_link(int fd);

/* The bytes that the kernel sets aside for the returns of the sites that are BY_KPROBE. */
__u64 return_pool_size(const struct targets *targets);

#endif /* BPFPMU_LIB_PROBES_H */
