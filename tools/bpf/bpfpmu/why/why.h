/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What "bpfpmu why" shares with its BPF programs.
 *
 * A root is a function that the user has named.  The programs keep a trace of each call of one:
 * the calls made under it, in the order of their entries.  They send the traces that end in an
 * error to user space, and count those that look like one that has been sent.
 *
 * An address is kept as its low half.  All of x86-64's kernel code has the same high half.
 */
#ifndef BPFPMU_WHY_WHY_H
#define BPFPMU_WHY_WHY_H

#include <stdbool.h>
#include <linux/types.h>

#define MAX_ARGUMENTS	6
#define MAX_BRANCHES	32
#define MAX_CALLS	1024	/* in a trace */
#define MAX_ERRNO	4095
#define MAX_ROOTS	4096
#define MAX_WATCHES	512
#define NR_SLOTS	4096	/* in each half */

#define NO_CALL		0xffff
#define NO_ROOT		0xffff
#define HIGH_HALF	0xffffffff00000000ULL

/* A probe returns to its function at most this far in: past a landing pad and ftrace's call. */
#define ENTRY_SIZE	9

/* The section .rodata.why. */
struct why_settings {
	__u64 trampoline_cookie;
	__u32 only_error;	/* 0 for any */
	__u32 pid_namespace;
	__u8 snapshots;
	__u8 at_probe;
};

enum result_type {
	RETURNS_UNKNOWN,
	RETURNS_NOTHING,	/* that could be a failure */
	RETURNS_BOOL,
	RETURNS_INT,
	RETURNS_LONG,
	RETURNS_POINTER,
};

/* Those that have the same program stand together. */
enum role {
	ROLE_CALLEE,
	ROLE_INTERRUPT_PART,	/* a callee that an interrupt has on the task's stack */
	ROLE_SWITCH_BEGINS,	/* two callees of the scheduler: see bpf/scheduler.h */
	ROLE_SWITCH_ENDS,
	ROLE_ROOT,
	ROLE_PART,		/* of a root: see struct site */
	ROLE_INTERRUPT_BEGINS,
	ROLE_INTERRUPT_ENDS,
};

union why_cookie {
	__u64 word;
	struct {
		__u32 function;
		__u16 root;		/* its number, or NO_ROOT */
		__u8 result_type;
		__u8 role;
	};
	struct {
		__u32 watch;		/* the number of a probe on a condition */
		__u32 outcomes;		/* a bit for each value of flags_index() */
	};
};

/* The five flags that conditions test, as CF, PF, ZF, SF and OF from the lowest bit up. */
static inline unsigned int flags_index(__u64 flags)
{
	return (flags & 1) | (flags >> 1 & 2) | (flags >> 4 & 12) | (flags >> 7 & 16);
}

struct branch {
	__u32 from, to;
};

/* What the CPU recorded since the last entry or return, as far as that fits; newest first. */
struct way {
	__u64 count;
	struct branch branches[MAX_BRANCHES];
};

enum call_flags {
	CALL_BY_JUMP	= 1 << 0,	/* a tail call */
	CALL_PARTIAL	= 1 << 1,	/* some of its callees are not in the trace */
	CALL_REPEATED	= 1 << 2,	/* it stands for several turns of a loop */
	CALL_UNRECORDED	= 1 << 3,	/* our branch recorder was not running at its return */
	CALL_INTERRUPT	= 1 << 4,	/* it stands for an interrupt, or for the scheduler */
	CALL_SWITCHING	= 1 << 5,	/* the scheduler may have more to do */
};

/* In the ring, the calls of a trace follow its struct failure. */
struct call {
	__u32 slot;
	__u32 function, return_address, sp;
	__u16 caller;				/* the number of a call, or NO_CALL */
	__u16 previous, last_callee;		/* likewise; @previous has the same caller */
	__u16 nr_callees;
	__u16 flags;
	__u16 root;
	__u8 result_type;
	__u64 result;
	__u64 arguments[MAX_ARGUMENTS];
	__u64 seen[2][MAX_WATCHES / 64];	/* the watched conditions: false, and true */
	struct way way_in;			/* its caller's, up to the call */
	struct way way_out;
};

struct failure {
	__u32 slot;
	__s32 error;
	__u16 root;
	__u16 first, nr_calls;	/* @first is the root's number, which is not 0 inside another */
	__u16 nr_watches;	/* that were in place before the call began */
	__s32 pid, tid;		/* or -1 */
	char comm[16];
	bool coarse;		/* those that are counted with it can have other branches */
};

/* Programs fill one half while user space empties the other. */
struct why_half {
	struct slot {
		__u64 hash, count;
		__u32 root;
	} slots[NR_SLOTS];
	struct root_totals {
		__u64 calls;
		__u64 untraced;	/* failures that are in no slot */
	} roots[MAX_ROOTS];
	__u64 nr_used;
};

/* The section .data.why. */
struct why_shared {
	__u32 half, nr_watches;
	struct why_half halves[2];
	__u64 address;		/* from which read_code() fills @code */
	__u8 code[4096];
};

/*
 * All that the analysis may know of a value.  Failures whose values have the same outlines are
 * counted as one, so it must not depend on more.
 */
struct outline {
	__s32 number;		/* exact from -MAX_ERRNO to 1; otherwise just beyond that */
	__u32 size;		/* of the register's part that has it, or 0 if nothing is known */
};

static inline __s32 clamp_to_outline(__s64 value)
{
	return value > 1 ? 2 : value < -MAX_ERRNO ? -MAX_ERRNO - 1 : value;
}

static __always_inline struct outline outline_of(__u64 value, enum result_type type)
{
	struct outline wide = { clamp_to_outline(value), 8 };
	struct outline narrow = { clamp_to_outline((__s32)value), 4 };

	if (type == RETURNS_BOOL)
		return (struct outline){ value & 1, 1 };
	if (type == RETURNS_LONG || type == RETURNS_POINTER ||
	    (type == RETURNS_UNKNOWN && value + MAX_ERRNO <= MAX_ERRNO + 1))
		return wide;
	if (type == RETURNS_INT ||
	    (type == RETURNS_UNKNOWN && (__u32)value + MAX_ERRNO <= MAX_ERRNO + 1))
		return narrow;
	return (struct outline){};
}

/* The errno in it, or 0. */
static inline int error_in(struct outline outline)
{
	return outline.number < 0 && outline.number >= -MAX_ERRNO ? -outline.number : 0;
}

#endif /* BPFPMU_WHY_WHY_H */
