// SPDX-License-Identifier: GPL-2.0
/* Decoding x86-64.  See x86.h. */
#include <sys/param.h>
#include <linux/bits.h>

#include <asm/insn.h>

#include "why/x86.h"

#define ESCAPE		0x100	/* stands for 0f in an opcode */

/* Those that an instruction can write without naming them. */
#define IMPLIED		(BIT(RAX) | BIT(RCX) | BIT(RDX) | BIT(RSI) | BIT(RDI))

bool condition_holds(int condition, unsigned int flags)
{
	bool less = !(flags & FLAG_SIGN) != !(flags & FLAG_OVERFLOW);
	const bool holds[] = {
		flags & FLAG_OVERFLOW, flags & FLAG_CARRY, flags & FLAG_ZERO,
		flags & (FLAG_CARRY | FLAG_ZERO), flags & FLAG_SIGN, flags & FLAG_PARITY,
		less, less || flags & FLAG_ZERO,
	};

	return holds[condition / 2] != condition % 2;
}

static struct operand in_register(const struct insn *raw, int number, int rex_bit, int size)
{
	if (size == 1 && number >= 4 && !raw->rex_prefix.nbytes)
		return (struct operand){ .type = HIGH_BYTE, .size = 1, .reg = number - 4 };
	return (struct operand){ .type = REGISTER, .size = size, .reg = number | !!rex_bit << 3 };
}

static struct operand reg_field(const struct insn *raw, int size)
{
	return in_register(raw, X86_MODRM_REG(raw->modrm.value), X86_REX_R(raw->rex_prefix.value),
			   size);
}

static bool has_segment(const struct insn *raw)
{
	for (int i = 0; i < raw->prefixes.nbytes; i++) {
		if (raw->prefixes.bytes[i] == 0x64 || raw->prefixes.bytes[i] == 0x65)
			return true;
	}
	return false;
}

static struct operand rm_field(const struct insn *raw, int size)
{
	int rex = raw->rex_prefix.value, mod = X86_MODRM_MOD(raw->modrm.value);
	int base = raw->sib.nbytes ? X86_SIB_BASE(raw->sib.value) : X86_MODRM_RM(raw->modrm.value);
	bool indexed = raw->sib.nbytes && (X86_SIB_INDEX(raw->sib.value) != RSP || X86_REX_X(rex));

	if (mod == 3)
		return in_register(raw, base, X86_REX_B(rex), size);
	if (indexed || (!mod && base == RBP) || has_segment(raw))
		return (struct operand){ .type = OTHER_MEMORY, .size = size };

	return (struct operand){
		MEMORY, size, base | !!X86_REX_B(rex) << 3, raw->displacement.value,
	};
}

static struct operand constant(__s64 number, int size)
{
	return (struct operand){ .type = IMMEDIATE, .size = size, .number = number };
}

static struct operand immediate(const struct insn *raw, int size)
{
	if (raw->immediate2.nbytes)
		return constant((__u64)raw->immediate2.value << 32 | (__u32)raw->immediate1.value,
				8);
	return constant(raw->immediate.value, size);
}

static void set_op(struct instruction *insn, enum op op, struct operand target,
		   struct operand source)
{
	insn->op = op;
	insn->target = target;
	insn->source = source;
}

/* The opcodes that have more of themselves where a register would be. */
static void decode_group(const struct insn *raw, int opcode, int size, struct instruction *insn)
{
	static const enum op shifts[8] = {
		OP_OTHER, OP_OTHER, OP_OTHER, OP_OTHER,
		OP_SHIFT_LEFT, OP_SHIFT_RIGHT, OP_SHIFT_LEFT, OP_SHIFT_SIGNED,
	};
	int which = X86_MODRM_REG(raw->modrm.value);
	struct operand target = rm_field(raw, size), source = immediate(raw, size);

	switch (opcode & ~1) {
	case 0x80: case 0x82:
		return set_op(insn, OP_ADD + which, target, source);
	case 0xc0:
		return set_op(insn, shifts[which], target, source);
	case 0xd0:
		return set_op(insn, shifts[which], target, constant(1, size));
	case 0xd2:
		return set_op(insn, shifts[which], target, in_register(raw, RCX, 0, 1));
	case 0xf6:
		if (which < 4)
			return set_op(insn, which < 2 ? OP_TEST : which == 2 ? OP_NOT : OP_NEGATE,
				      target, source);
		insn->clobbers = 1 << RAX | 1 << RDX;
		return;
	}

	/* inc and dec keep the carry, which compilers do not rely on. */
	if (which < 2)
		set_op(insn, which ? OP_SUB : OP_ADD, target, constant(1, size));
	else if (which == 6)
		set_op(insn, OP_PUSH, (struct operand){}, rm_field(raw, 8));
	else
		insn->op = which < 4 ? OP_CALL : OP_JUMP;
}

static bool decode_control(const struct insn *raw, int opcode, __u64 next, struct instruction *insn)
{
	switch (opcode) {
	case 0x70 ... 0x7f: case ESCAPE + 0x80 ... ESCAPE + 0x8f:
		insn->op = OP_JUMP_IF;
		break;
	case 0xe9: case 0xeb:
		insn->op = OP_JUMP;
		break;
	case 0xe8:
		insn->op = OP_CALL;
		break;
	case 0xc3:
		insn->op = OP_RETURN;
		return true;
	case 0xcc: case 0xd6: case ESCAPE + 0x0b: case ESCAPE + 0xb9:
		insn->op = OP_TRAP;
		return true;
	default:
		return false;
	}
	insn->destination = next + raw->immediate.value;
	return true;
}

static void decode_data(const struct insn *raw, int opcode, struct instruction *insn)
{
	int full = raw->opnd_bytes, size = opcode & 1 ? full : 1;
	int rex_b = X86_REX_B(raw->rex_prefix.value);
	struct operand reg = reg_field(raw, size), rm = rm_field(raw, size), none = {};
	struct operand rax = in_register(raw, RAX, 0, size);

	switch (opcode) {
	case 0x00 ... 0x3d:
		if (opcode & 4)
			return set_op(insn, OP_ADD + opcode / 8, rax, immediate(raw, size));
		return set_op(insn, OP_ADD + opcode / 8, opcode & 2 ? reg : rm,
			      opcode & 2 ? rm : reg);
	case 0x50 ... 0x57:
		return set_op(insn, OP_PUSH, none, in_register(raw, opcode & 7, rex_b, 8));
	case 0x68: case 0x6a:
		return set_op(insn, OP_PUSH, none, immediate(raw, 8));
	case 0x9c:					/* pushf */
		return set_op(insn, OP_PUSH, none, none);
	case 0x58 ... 0x5f:
		return set_op(insn, OP_POP, in_register(raw, opcode & 7, rex_b, 8), none);
	case 0x8f:
		return set_op(insn, OP_POP, rm_field(raw, 8), none);
	case 0x9d:					/* popf */
		return set_op(insn, OP_POP, none, none);
	case 0xc9:
		return set_op(insn, OP_LEAVE, none, none);
	case 0x80 ... 0x83: case 0xc0 ... 0xc1: case 0xd0 ... 0xd3: case 0xf6 ... 0xf7:
	case 0xfe ... 0xff:
		return decode_group(raw, opcode, size, insn);
	case 0x84 ... 0x85:
		return set_op(insn, OP_TEST, rm, reg);
	case 0xa8 ... 0xa9:
		return set_op(insn, OP_TEST, rax, immediate(raw, size));
	case 0x88 ... 0x8b:
		return set_op(insn, OP_MOVE, opcode & 2 ? reg : rm, opcode & 2 ? rm : reg);
	case 0xb0 ... 0xbf:
		size = opcode & 8 ? full : 1;
		return set_op(insn, OP_MOVE, in_register(raw, opcode & 7, rex_b, size),
			      immediate(raw, size));
	case 0xc6 ... 0xc7:
		return set_op(insn, OP_MOVE, rm, immediate(raw, size));
	case 0x63:
		return set_op(insn, OP_MOVE_SIGNED, reg, rm_field(raw, 4));
	case 0x98:					/* cltq and the like */
		return set_op(insn, OP_MOVE_SIGNED, in_register(raw, RAX, 0, full),
			      in_register(raw, RAX, 0, full / 2));
	case ESCAPE + 0xb6 ... ESCAPE + 0xb7: case ESCAPE + 0xbe ... ESCAPE + 0xbf:
		return set_op(insn, opcode & 8 ? OP_MOVE_SIGNED : OP_MOVE, reg_field(raw, full),
			      rm_field(raw, opcode & 1 ? 2 : 1));
	case 0x8d:
		return set_op(insn, OP_ADDRESS, reg, rm);
	case ESCAPE + 0x40 ... ESCAPE + 0x4f:
		return set_op(insn, OP_MOVE_IF, reg_field(raw, full), rm_field(raw, full));
	case ESCAPE + 0x90 ... ESCAPE + 0x9f:
		return set_op(insn, OP_SET_IF, rm_field(raw, 1), none);

	/* Also prefetches, fences, landing pads, cli, sti, clac and stac. */
	case 0x90: case 0xfa ... 0xfb: case ESCAPE + 0x0d: case ESCAPE + 0x18 ... ESCAPE + 0x1f:
		insn->op = OP_NOP;
		return;
	case ESCAPE + 0x01:
		if (raw->modrm.value == 0xca || raw->modrm.value == 0xcb)
			insn->op = OP_NOP;
		else
			insn->clobbers = IMPLIED;
		return;
	case ESCAPE + 0xae:
		if (X86_MODRM_REG(raw->modrm.value) >= 5)
			insn->op = OP_NOP;
		else
			insn->target = rm_field(raw, 8);
		return;

	case ESCAPE + 0xa3:				/* bt */
		return;
	case ESCAPE + 0xab: case ESCAPE + 0xb3: case ESCAPE + 0xbb: case ESCAPE + 0xba:
		if (opcode != ESCAPE + 0xba || X86_MODRM_REG(raw->modrm.value) != 4)
			insn->target = rm_field(raw, full);
		return;
	case 0x69: case 0x6b: case ESCAPE + 0xaf:	/* imul */
	case ESCAPE + 0xb8: case ESCAPE + 0xbc ... ESCAPE + 0xbd:	/* popcnt, bsf, bsr */
		insn->target = reg_field(raw, 8);
		return;
	case 0x86 ... 0x87: case ESCAPE + 0xc0 ... ESCAPE + 0xc1:	/* xchg, xadd */
		insn->target = rm;
		insn->clobbers = 1 << reg.reg;
		return;
	case ESCAPE + 0xb0 ... ESCAPE + 0xb1: case ESCAPE + 0xc7:	/* cmpxchg */
		insn->target = rm;
		insn->clobbers = 1 << RAX | (opcode == ESCAPE + 0xc7) << RDX;
		return;
	case 0x91 ... 0x97: case ESCAPE + 0xc8 ... ESCAPE + 0xcf:	/* xchg, bswap */
		insn->target = in_register(raw, opcode & 7, rex_b, 8);
		insn->clobbers = (opcode < ESCAPE) << RAX;
		return;
	case 0xa4 ... 0xa5: case 0xaa ... 0xab:		/* movs, stos */
		insn->target = (struct operand){ MEMORY, 8, RDI, 0 };
		insn->clobbers = 1 << RCX | 1 << RDI | (opcode < 0xaa) << RSI;
		return;
	}

	insn->clobbers = IMPLIED;
	if (opcode == ESCAPE + 0xa2)			/* cpuid */
		insn->clobbers |= 1 << RBX;
	if (raw->modrm.nbytes) {
		insn->target = rm_field(raw, 8);
		insn->clobbers |= 1 << reg_field(raw, 8).reg & ~(1 << RSP);
	}
}

bool decode_instruction(const __u8 *code, size_t size, __u64 address, struct instruction *insn)
{
	struct insn raw;
	int opcode;

	if (insn_decode(&raw, code, MIN(size, MAX_INSN_SIZE), INSN_MODE_64))
		return false;

	*insn = (struct instruction){ .op = OP_OTHER, .length = raw.length };
	opcode = raw.opcode.bytes[0] == 0x0f ? ESCAPE + raw.opcode.bytes[1] : raw.opcode.bytes[0];
	insn->condition = opcode & 15;

	if (raw.vex_prefix.nbytes)
		insn->clobbers = (__u16)~(1 << RSP);
	else if (!decode_control(&raw, opcode, address + raw.length, insn))
		decode_data(&raw, opcode, insn);
	return true;
}
