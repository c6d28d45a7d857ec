/* SPDX-License-Identifier: GPL-2.0 */
/* As much of an x86-64 instruction as it takes to follow a value through code. */
#ifndef BPFPMU_WHY_X86_H
#define BPFPMU_WHY_X86_H

#include "lib/memory.h"

/* A location is a register's number, a memory operand as it is spelt, or none. */
#define NOWHERE		(-1L)
#define RESULT		0L		/* %rax */

enum op {
	OP_OTHER,
	OP_CONSTANT,	/* @target gets @constant */
	OP_MOVE,	/* @target gets @source */
	OP_COMPARE,	/* of @source */
	OP_IF,		/* to @destination */
	OP_JUMP,	/* likewise */
	OP_CALL,
	OP_RETURN,
	OP_LEAVE,	/* to somewhere unknown */
	OP_TRAP,
};

struct op_info {
	enum op op;
	int length;
	long target;	/* what it writes, if it is a common instruction */
	long source;
	long constant;
	__u64 destination;
};

/* The running kernel's instruction at @address, as its debug file has it. */
bool decode_op(__u64 address, struct op_info *info);

/* May a callee change it? */
bool is_scratch(long location);

#endif /* BPFPMU_WHY_X86_H */
