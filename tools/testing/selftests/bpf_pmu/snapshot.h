/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPF_PMU_SNAPSHOT_H
#define BPF_PMU_SNAPSHOT_H

#include <linux/perf_event.h>

/* More than any recorder has, so that there is always a tail. */
#define ENTRIES		40
#define ENTRY_SIZE	((long)sizeof(struct perf_branch_entry))

struct snapshot {
	long ret;
	struct perf_branch_entry entries[ENTRIES];
};

/* What a snapshot did to a PMU that was disabled. */
struct disturbance {
	__u64 snapshots;
	__u64 counted;		/* the counters ran afterwards */
	__u64 recorded;		/* the LBR ran afterwards */
	__u64 overwritten;	/* the pending sample's branches changed */
};

#endif /* BPF_PMU_SNAPSHOT_H */
