/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs that measure calls share with user space. */
#ifndef BPFPMU_BPF_CALLS_H
#define BPFPMU_BPF_CALLS_H

#include <linux/types.h>

#define MAX_EVENTS	8
#define MAX_FUNCTIONS	4096	/* of the kernel */

/* Bucket n counts the calls whose count has n significant bits. */
#define HIST_BUCKETS	48

/*
 * A probe knows its function by a row, and a call is added to a tally.  "func" has a tally for
 * each row, and "tree" for each node.  After the others of either come those of calibration's
 * function, and of its caller.
 */
#define EXTRA_ROWS	2

/* The sites in the kernel fall into classes that cost the same.  The last is calibration's. */
#define NR_COST_CLASSES	64

/* The section .rodata.func. */
struct func_settings {
	__u32 nr_events;
	__u32 nr_rows;
	__u32 nr_tallies;
	__u8 bucket_bits;	/* a half of the map "buckets" has two to this power */
	__u8 tree;		/* whatever a measured call calls is measured too */
	__u8 no_interrupts;
	__u8 nr_kinds;		/* of core, each with costs of its own; at least 1 */
	__u8 raw;
	__u8 hist;
	/* A bit for each event that counts these. */
	__u8 user_instructions, user_branches;
	__u8 leeway;		/* in quarters, for time_reads(); or 0 if no interrupt can matter */
	/* With @reads_preempt_count, where that is in the variable of PREEMPT_VARIABLE. */
	__u8 reads_preempt_count, preempt_count_offset;
};

/* A constant that the loader replaces with the address of a per-CPU variable. */
#define PREEMPT_VARIABLE	0x7072656570726565

/* x86 clears this bit of the preemption count while a reschedule is pending. */
#define NO_RESCHED		0x80000000

/* What a kernel function's probes are told. */
union cookie {
	__u64 word;
	struct {
		__u32 row;
		__u16 cost_class;
		__u16 part;	/* as in struct site */
	};
};

enum end { ON_ENTRY, ON_EXIT, NR_ENDS };

/*
 * What a kernel function's probes add to the clock, that they cannot measure themselves.  That
 * of ON_ENTRY is inside the call's own count, and that of ON_EXIT only in its callers'.
 */
struct site_cost {
	struct overhead {
		/* With this preemption count in the program, its way out tries to reschedule. */
		__u64 pending_count;
		/* With more than this in the program, the function is in an RCU section. */
		__u64 rcu_nesting;
		/* By whether it is, and by whether a reschedule is pending. */
		__s64 events[2][2][MAX_EVENTS];
	} at[NR_ENDS];
	/*
	 * A rethook handles the returns of a function and of its tail call in one go.  That costs
	 * the second @search more, the first @saving less, and the first's caller @release more.
	 */
	struct tail_cost {
		__s64 search, saving, release;
	} tail[MAX_EVENTS];
};

/* What a hit of a uprobe adds outside the program's two reads, or an interrupt outside its own. */
struct hit_cost {
	__s64 events[MAX_EVENTS];
};

/* The section .data.known: between calibration and its programs. */
struct known_run {
	__u64 address;
	__u8 code[64];		/* what read_code found there */
	__u32 signal;		/* for the entry program to send, or 0 */
	__u32 hooks_return;	/* for known_hook */
	__u64 spun[MAX_EVENTS], interrupts;	/* in the last run of spin */
	struct probe_context {
		__u32 preempt_count, rcu_nesting;
	} contexts[NR_ENDS];	/* of the last call */
};

/* A call that is under way.  A map can leave off the events that are not in use. */
struct call {
	__u64 sp;
	union {
		__u64 goroutine;	/* of a call in user space, or 0 */
		__u64 preempted_at;	/* see tree.bpf.c */
	};
	__u32 row;
	__u32 node;		/* in a tree: its own, or the one that it is charged to */
	__u32 outer;		/* the depth of the last call in the same row, or 0 */
	__u32 nested;		/* the probed calls inside it so far */
	__u8 flags;
	__u8 level;		/* that of @node */
	__u8 uncounted;		/* a bit for each event that missed part of it */
	/* By tail calls, it shares its frame with @link older calls; and has with @tails newer. */
	__u8 link, tails;
	struct call_event {
		__u64 start;
		__u64 children;
		__u64 recursion;	/* what the calls in the same row cost inside it */
	} events[MAX_EVENTS];
};

/* The section .data.sums. */
struct sums {
	__u32 first_tally;	/* of the half that is being filled */
	__u64 interrupts;	/* that have been left out */
};

/*
 * The map "tallies" has two halves, of which the programs fill one while user space empties the
 * other.  There, a cell for each event follows each of these.
 */
struct tally {
	__u64 entered;
	__u64 calls;
	__u64 lost;
	__u64 unmeasured;	/* those of @calls that have no events */
	__u64 nested;
	__u64 omitted;		/* in a tree: the calls inside it that have no node */
};

struct cell {
	__u64 sum;
	/* The latest calls have each cost @last.  They are in no bucket, @max or minimum yet. */
	__u64 last, repeats;
	__u64 max;
	__u64 inverted_min;	/* so that zero is a fresh start */
	__u64 children;		/* the part of @sum that is other traced calls' */
	__u64 recursion;	/* the part that is in it twice */
	__u64 uncounted;	/* the measured calls that the above leave out */
	__u64 clamped;		/* those that came out at less than their callees, or than zero */
};

/*
 * For the median, a bucket holds the calls of one cell whose counts agree in their first
 * BUCKET_DIGITS bits, and so within 0.4%.  Its key is those bits, below the cell's number plus one.
 */
#define BUCKET_DIGITS		9
#define BUCKET_CELL_SHIFT	44

struct bucket {
	__u64 key;		/* 0 if it is free */
	__u64 calls, sum;
};

struct hist {
	__u64 buckets[HIST_BUCKETS];
};

#endif /* BPFPMU_BPF_CALLS_H */
