/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that tracefs lists, among them the kprobes that users have defined there. */
#ifndef BPFPMU_LIB_TRACEPOINTS_H
#define BPFPMU_LIB_TRACEPOINTS_H

#include "lib/error.h"

struct tracepoint {
	const char *system, *name;
	__u64 id;
};

/* Both names can be globs.  It is a usage error if nothing matches. */
__checked struct error *find_tracepoints(const char *system, const char *name,
					 struct tracepoint **found, int *count);

/* The hits that the kernel has ever skipped, in any task.  0 unless it is a kprobe. */
__u64 tracepoint_misses(const struct tracepoint *tracepoint);

#endif /* BPFPMU_LIB_TRACEPOINTS_H */
