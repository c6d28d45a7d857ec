/* SPDX-License-Identifier: GPL-2.0 */
/* As much of an x86-64 instruction as it takes to follow small numbers through kernel code. */
#ifndef BPFPMU_WHY_X86_H
#define BPFPMU_WHY_X86_H

#include "lib/memory.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, NR_REGISTERS = 16 };

enum op {
	/* In the order of their opcodes. */
	OP_ADD, OP_OR, OP_ADC, OP_SBB, OP_AND, OP_SUB, OP_XOR, OP_COMPARE,
	OP_TEST, OP_NEGATE, OP_NOT, OP_SHIFT_LEFT, OP_SHIFT_RIGHT, OP_SHIFT_SIGNED,
	OP_MOVE,		/* which extends a smaller source with zeros */
	OP_MOVE_SIGNED, OP_ADDRESS, OP_PUSH, OP_POP, OP_LEAVE,
	OP_SET_IF, OP_MOVE_IF, OP_JUMP_IF,
	OP_JUMP, OP_CALL, OP_RETURN,
	OP_TRAP,
	OP_NOP,
	OP_OTHER,		/* it leaves @target, @clobbers and the flags unknown */
};

struct operand {
	enum {
		NO_OPERAND,
		REGISTER,
		HIGH_BYTE,	/* as in %ah */
		MEMORY,		/* at @number past @reg */
		OTHER_MEMORY,
		IMMEDIATE,
	} type;
	int size, reg;
	__s64 number;
};

struct instruction {
	enum op op;
	int length;
	int condition;		/* as the low four bits of the opcode have it */
	unsigned int clobbers;	/* a bit for each register */
	struct operand target, source;
	__u64 destination;	/* of a jump or a call; 0 if it is indirect */
};

/* @code has the @size bytes at @address. */
bool decode_instruction(const __u8 *code, size_t size, __u64 address, struct instruction *insn);

/* @flags is as flags_index() gives it. */
bool condition_holds(int condition, unsigned int flags);

enum { FLAG_CARRY = 1, FLAG_PARITY = 2, FLAG_ZERO = 4, FLAG_SIGN = 8, FLAG_OVERFLOW = 16 };

/* Each is followed by its opposite. */
enum {
	IF_OVERFLOW = 0, IF_BELOW = 2, IF_EQUAL = 4, IF_NOT_EQUAL, IF_BELOW_OR_EQUAL,
	IF_SIGN = 8, IF_PARITY = 10, IF_LESS = 12, IF_LESS_OR_EQUAL = 14,
};

#endif /* BPFPMU_WHY_X86_H */
