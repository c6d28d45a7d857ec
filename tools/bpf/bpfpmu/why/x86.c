// SPDX-License-Identifier: GPL-2.0
/* Decoding x86-64.  See x86.h. */
#include <string.h>
#include <sys/param.h>

#include <asm/insn.h>

#include "lib/arch.h"
#include "lib/source.h"
#include "why/path.h"
#include "why/x86.h"

#define NR_REGISTERS	16
#define ESCAPE		0x100	/* stands for 0f in an opcode */

/* %rax, %rcx, %rdx, %rsi, %rdi, and %r8 to %r11 */
#define SCRATCH		0x0fc7

bool is_scratch(long location)
{
	return location >= 0 && location < NR_REGISTERS && (SCRATCH >> location & 1);
}

static long extend(int number, int rex_bit)
{
	return number | (rex_bit ? 8 : 0);
}

static long register_operand(const struct insn *insn)
{
	return extend(X86_MODRM_REG(insn->modrm.value), X86_REX_R(insn->rex_prefix.value));
}

static long other_operand(const struct insn *insn)
{
	long base = extend(X86_MODRM_RM(insn->modrm.value), X86_REX_B(insn->rex_prefix.value));

	if (X86_MODRM_MOD(insn->modrm.value) == 3)
		return base;

	return NR_REGISTERS + (base | (insn->sib.value & 0xff) << 4 |
			       (long)(__u32)insn->displacement.value << 12);
}

static void set_op(struct op_info *info, enum op op, long target, long source)
{
	info->op = op;
	info->target = target;
	info->source = source;
}

/* add, or, adc, sbb, and, sub, xor and cmp, in their six forms each. */
static void decode_arithmetic(const struct insn *insn, int opcode, struct op_info *info)
{
	long first = opcode & 2 ? register_operand(insn) : other_operand(insn);

	if (opcode & 4)
		first = RESULT;
	if (opcode >= 0x38)
		set_op(info, OP_COMPARE, NOWHERE, first);
	else
		info->target = first;
}

/* The opcodes that have more of themselves where a register would be. */
static void decode_group(const struct insn *insn, int opcode, struct op_info *info)
{
	int which = X86_MODRM_REG(insn->modrm.value);
	long operand = other_operand(insn);

	if ((opcode <= 0x83 && which == 7) || (opcode == 0xf7 && !which))
		set_op(info, OP_COMPARE, NOWHERE, operand);
	else if (opcode == 0x83 && which == 1 && info->constant == -1)
		set_op(info, OP_CONSTANT, operand, NOWHERE);
	else if (opcode == 0xff && which >= 2 && which <= 5)
		info->op = which < 4 ? OP_CALL : OP_LEAVE;
	else if (opcode != 0xff || which < 2)
		info->target = operand;
}

static void decode_data(const struct insn *insn, int opcode, struct op_info *info)
{
	long in_opcode = extend(opcode & 7, X86_REX_B(insn->rex_prefix.value));

	switch (opcode) {
	case 0x00 ... 0x3d:
		if ((opcode & 7) < 6)
			decode_arithmetic(insn, opcode, info);
		break;
	case 0x58 ... 0x5f:				/* pop */
		info->target = in_opcode;
		break;
	case 0x80 ... 0x83: case 0xc1: case 0xd1: case 0xd3: case 0xf7: case 0xff:
		decode_group(insn, opcode, info);
		break;
	case 0x85:					/* test */
		set_op(info, OP_COMPARE, NOWHERE, other_operand(insn));
		break;
	case 0x89:
		set_op(info, OP_MOVE, other_operand(insn), register_operand(insn));
		break;
	case 0x63: case 0x8b:
		set_op(info, OP_MOVE, register_operand(insn), other_operand(insn));
		break;
	case 0xb8 ... 0xbf:
		set_op(info, OP_CONSTANT, in_opcode, NOWHERE);
		break;
	case 0xc7:
		set_op(info, OP_CONSTANT, other_operand(insn), NOWHERE);
		break;
	case 0x69: case 0x6b: case 0x8d:		/* imul, lea */
	case ESCAPE + 0x40 ... ESCAPE + 0x4f:		/* cmov */
	case ESCAPE + 0xaf:				/* imul */
	case ESCAPE + 0xb6 ... ESCAPE + 0xb7:		/* movzx */
	case ESCAPE + 0xbe ... ESCAPE + 0xbf:		/* movsx */
		info->target = register_operand(insn);
		break;
	case ESCAPE + 0x90 ... ESCAPE + 0x9f:		/* set */
		info->target = other_operand(insn);
		break;
	}
}

/* A module's file has 0 for each displacement that the loader fills in. */
static enum op kind_of_jump(const struct op_info *info)
{
	const struct ksym *sym = ksym_at(info->destination);

	if (!info->constant || (sym && strstr(sym->name, "_return_thunk")))
		return OP_RETURN;

	return is_thunk(info->destination) ? OP_LEAVE : OP_JUMP;
}

bool decode_op(__u64 address, struct op_info *info)
{
	struct insn insn;
	size_t size;
	const __u8 *code = ON_X86 ? code_at(address, &size) : NULL;
	int opcode;

	if (!code || insn_decode(&insn, code, MIN(size, MAX_INSN_SIZE), INSN_MODE_64))
		return false;

	*info = (struct op_info){
		.length = insn.length, .target = NOWHERE, .source = NOWHERE,
		.constant = insn.immediate.nbytes ? insn.immediate.value : insn.immediate1.value,
		.destination = address + insn.length + insn.immediate.value,
	};
	if (insn.vex_prefix.nbytes)
		return true;

	opcode = insn.opcode.bytes[0];
	if (opcode == 0x0f)
		opcode = ESCAPE + insn.opcode.bytes[1];

	switch (opcode) {
	case 0x70 ... 0x7f: case ESCAPE + 0x80 ... ESCAPE + 0x8f:
		info->op = OP_IF;
		break;
	case 0xe9: case 0xeb:
		info->op = opcode == 0xe9 ? kind_of_jump(info) : OP_JUMP;
		break;
	case 0xe8:
		info->op = OP_CALL;
		break;
	case 0xc3:
		info->op = OP_RETURN;
		break;
	case 0xcc: case ESCAPE + 0x0b:			/* int3, ud2 */
		info->op = OP_TRAP;
		break;
	default:
		decode_data(&insn, opcode, info);
	}
	return true;
}
