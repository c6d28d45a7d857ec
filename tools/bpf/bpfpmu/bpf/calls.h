/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs that measure calls share with user space. */
#ifndef BPFPMU_BPF_CALLS_H
#define BPFPMU_BPF_CALLS_H

#include <linux/types.h>

#define MAX_EVENTS	8
#define MAX_DEPTH	32
#define MAX_FUNCTIONS	4096

/* Bucket n counts the calls whose count has n significant bits. */
#define HIST_BUCKETS	48

/* The section .rodata.func. */
struct func_settings {
	__u32 nr_events;
	__u32 nr_rows;
	__u8 raw;
	__u8 hist;
	__u8 unpreemptible;
};

/*
 * A row is a function.  The map "rows" has two halves, of which the programs fill
 * one while user space empties the other, and "cells" has nr_events for each row.
 */
struct row {
	__u64 entered;
	__u64 calls;
	__u64 lost;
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

/* What one function's probes add to a count, that they cannot measure themselves. */
struct overhead {
	__s64 inner[MAX_EVENTS];	/* to the call's own */
	__s64 outer[MAX_EVENTS];	/* to that of a call around it */
};

#endif /* BPFPMU_BPF_CALLS_H */
