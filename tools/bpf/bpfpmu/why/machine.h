/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Running code on values of which little is known.
 *
 * The machine follows the constants of the code, the outlines of arguments and results, and
 * pointers into the stack or into what an argument points to.  Each value says where it has
 * come from.  All else is unknown, and a condition on it can go either way.
 *
 * A struct machine has no padding and no leftovers, so that two can be compared as bytes.
 */
#ifndef BPFPMU_WHY_MACHINE_H
#define BPFPMU_WHY_MACHINE_H

#include "why/why.h"
#include "why/x86.h"

#define NR_CELLS	20
#define NR_LOANS	4

/* The base of a pointer is the number of an argument, or this. */
#define STACK		MAX_ARGUMENTS

enum shape {
	ANYTHING,
	EXACT,
	LARGE,		/* above 1 */
	VERY_NEGATIVE,	/* below any errno, as is a pointer into the kernel */
	RELATIVE,	/* @number past @base, which itself is LARGE or VERY_NEGATIVE */
};

enum origin {
	FROM_DATA,
	FROM_CONSTANT,	/* for an errno, at @where */
	FROM_CONDITION,	/* of flags or bits, at @where; unless EXACT, @number masks its zeros */
	FROM_ARGUMENT,	/* number @base */
	FROM_CALLEE,	/* which ends stretch @stretch; see frame.h */
	FROM_UNSEEN,	/* a function without a probe, called at @where in @stretch */
	/* One of the last two may have written it, @number past its argument @base. */
	FROM_CALLEE_WRITE,
	FROM_UNSEEN_WRITE,
};

struct value {
	__s64 number;
	__u32 where;
	__u16 stretch;
	__u8 shape : 3, origin : 4;
	__u8 doubtful : 1;	/* it was in memory that a callee could reach */
	__u8 size : 4;		/* the shape is that of so many low bytes */
	__u8 base : 4;
};

struct cell {
	struct value value;
	__s32 offset;
	__u16 base, size;	/* @size is 0 if the cell is free */
};

/* Memory to which a callee has been given a pointer. */
struct loan {
	struct value value;	/* what is read from its start */
	__s32 offset;
	__u16 base, size;
};

struct machine {
	struct value registers[NR_REGISTERS];
	struct cell cells[NR_CELLS];
	struct loan loans[NR_LOANS];

	/* The flags are those of @left - @right, or not known if @size is 0. */
	struct flags {
		struct value left, right;
		__u32 where;
		__u8 size;
		__u8 reg;		/* which still has @left; or NR_REGISTERS */
		__u16 only_result;	/* only the flags for zero and sign are right */
	} flags;
	__s64 lowest_lent;		/* offset in the stack, or 0 */
};

/* Where the function keeps what it gives others a pointer to, as operands of lea. */
struct locals {
	struct operand *at;
	int count;
};

extern const int argument_registers[MAX_ARGUMENTS];

/* At a function's entry.  @arguments is NULL if they are not known. */
void machine_start(struct machine *machine, const __u64 *arguments);

/* Any instruction that does not branch.  For OP_MOVE_IF, @holds says whether it moves. */
void machine_step(struct machine *machine, const struct instruction *insn, __u64 address,
		  bool holds);

/* A call that gives @result.  Its origin and place are also those of what the callee writes. */
void machine_call(struct machine *machine, struct value result, const struct locals *locals);

/* Returns 0 or 1; or -1 if it can be either. */
int machine_condition(const struct machine *machine, int condition);

/* Of the two values that were compared, the one that is not just a constant of the code. */
struct value machine_tested(const struct machine *machine);

/* Take it that @condition has come out as @holds. */
void machine_assume(struct machine *machine, int condition, bool holds);

/* Forget what is known of the tested value, so that the condition can come out otherwise. */
void machine_forget_tested(struct machine *machine);

/* Of unknown values, but for @kept.  So ways that differ only in those come to one state. */
void machine_forget_origins(struct machine *machine, struct value kept);

/* After turns of a loop that are not known: all numbers but errnos. */
void machine_forget_counts(struct machine *machine);

struct value machine_read(const struct machine *machine, const struct operand *operand);
struct value machine_load(const struct machine *machine, int base, __s64 offset, int size);

/* Is any copy of @value, or anything made of it, in the machine? */
bool machine_has(const struct machine *machine, struct value value);

bool is_same_origin(struct value a, struct value b);

struct value value_of(struct outline outline, enum origin origin);

/* Whether a function that has @value in its register can have returned @outline. */
bool can_be(struct value value, struct outline outline);

/* The errno that it is known to be, or 0. */
int error_in_value(struct value value);

#endif /* BPFPMU_WHY_MACHINE_H */
