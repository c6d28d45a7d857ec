/* SPDX-License-Identifier: GPL-2.0 */
/* What "bpfpmu why" shares with its BPF program. */
#ifndef BPFPMU_WHY_WHY_H
#define BPFPMU_WHY_WHY_H

#include <linux/types.h>

#define MAX_BRANCHES	32
#define MAX_PATHS	4096
#define MAX_ERRNO	4095

/* The section .rodata.why. */
struct why_settings {
	__s64 only_error;	/* 0 for any */
	__u8 returns_int;	/* and not a long or a pointer */
	__u8 at_probe;
};

struct branch {
	__u64 from, to;
};

/* The value of the map "failures", whose key is a hash of all but @count and @comm. */
struct failure {
	__u64 count;
	__s32 error;
	__u32 nr_branches;
	struct branch branches[MAX_BRANCHES];	/* the newest first */
	char comm[16];				/* of the first task to fail so */
};

struct why_totals {
	__u64 calls;
	__u64 no_snapshot;	/* failures on a CPU where our recorder is not running */
	__u64 no_room;
};

#endif /* BPFPMU_WHY_WHY_H */
