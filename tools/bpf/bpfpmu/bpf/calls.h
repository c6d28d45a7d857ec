/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs that measure calls share with user space. */
#ifndef BPFPMU_BPF_CALLS_H
#define BPFPMU_BPF_CALLS_H

#include <linux/types.h>

#define MAX_EVENTS	8
#define MAX_DEPTH	32
#define MAX_FUNCTIONS	4096	/* of the kernel */

/* Bucket n counts the calls whose count has n significant bits. */
#define HIST_BUCKETS	48

/* The section .rodata.func. */
struct func_settings {
	__u32 nr_events;
	__u32 nr_rows;
	__u32 nr_sites;		/* in the kernel */
	__u8 raw;
	__u8 hist;
	/* A bit for each event that counts these. */
	__u8 user_instructions, user_branches;
};

/* What a kernel function's probes are told. */
union cookie {
	__u64 word;
	struct {
		__u32 site;
		__u16 row;
		__u16 part;	/* as in struct site */
	};
};

/*
 * A row adds up the calls at some sites.  The map "rows" has two halves, of which the programs
 * fill one while user space empties the other, and "cells" has nr_events for each row.
 */
struct row {
	__u64 entered;
	__u64 calls;
	__u64 lost;
	__u64 unmeasured;	/* those of @calls that have no events */
};

struct cell {
	__u64 counted;		/* the calls that the rest is of */
	__u64 sum;
	__u64 total;		/* as @sum, but a recursion counts once */
	__u64 self;
	__u64 max;
	__u64 inverted_min;	/* so that zero is a fresh start */
};

struct hist {
	__u64 buckets[HIST_BUCKETS];
};

/* What a kernel function's probes add to a count, that they cannot measure themselves. */
struct overhead {
	__s64 inner[MAX_EVENTS];	/* to the call's own */
	__s64 outer[MAX_EVENTS];	/* to that of a call around it */
};

/* What a hit of a uprobe adds, outside the program's two reads. */
struct hit_cost {
	__s64 events[MAX_EVENTS];
};

#endif /* BPFPMU_BPF_CALLS_H */
