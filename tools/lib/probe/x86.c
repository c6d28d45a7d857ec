// SPDX-License-Identifier: GPL-2.0
/* Decoding x86.  See op.h. */
#include <string.h>

#include <linux/kernel.h>

#include "../../arch/x86/include/asm/insn.h"
#include "op.h"

#define ESCAPE		0x100	/* stands for 0f in an opcode */
#define OTHER_MAP	0x200
#define SP		4

/* From the number in an instruction to the word in struct pt_regs. */
static const __u8 registers[] = { 10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0 };

static bool has_prefix(const struct insn *insn, const char *prefixes)
{
	for (size_t i = 0; i < sizeof(insn->prefixes.bytes); i++) {
		if (insn->prefixes.bytes[i] && strchr(prefixes, insn->prefixes.bytes[i]))
			return true;
	}
	return false;
}

static int extend(int number, int rex_bit)
{
	return number | (rex_bit ? 8 : 0);
}

static int register_operand(const struct insn *insn)
{
	return extend(X86_MODRM_REG(insn->modrm.value), X86_REX_R(insn->rex_prefix.value));
}

static struct probe_operand other_operand(const struct insn *insn, __u64 next)
{
	int mod = X86_MODRM_MOD(insn->modrm.value), base = X86_MODRM_RM(insn->modrm.value);
	struct probe_operand operand = {
		.displacement = insn->displacement.value, .in_memory = mod != 3,
		.base = PROBE_NO_REGISTER, .index = PROBE_NO_REGISTER,
	};

	if (insn->sib.nbytes) {
		int index = extend(X86_SIB_INDEX(insn->sib.value),
				   X86_REX_X(insn->rex_prefix.value));

		base = X86_SIB_BASE(insn->sib.value);
		operand.scale = 1 << X86_SIB_SCALE(insn->sib.value);
		if (index != SP)
			operand.index = registers[index];
	}

	if (mod || base != 5) {
		operand.base = registers[extend(base, X86_REX_B(insn->rex_prefix.value))];
	} else if (insn->x86_64 && !insn->sib.nbytes) {
		operand.in_file = true;
		operand.displacement += next;
	}
	return operand;
}

/* For each state of the flags, whether a jump on this condition is taken. */
static __u32 truth_table(int condition)
{
	__u32 table = 0;

	for (int bits = 0; bits < 32; bits++) {
		bool cf = bits & 1, pf = bits & 2, zf = bits & 4, sf = bits & 8, of = bits & 16;
		bool holds[] = { of, cf, zf, cf || zf, sf, pf, sf != of, zf || sf != of };

		table |= (__u32)(holds[condition >> 1] ^ (condition & 1)) << bits;
	}
	return table;
}

static void decode_flow(const struct insn *insn, int opcode, __u64 next, struct probe_op *op)
{
	int which = X86_MODRM_REG(insn->modrm.value);

	switch (opcode) {
	case 0x70 ... 0x7f: case ESCAPE + 0x80 ... ESCAPE + 0x8f:
		op->taken = truth_table(opcode & 15);
		op->flow = PROBE_FLOW_IF;
		break;
	case 0xe0 ... 0xe3:				/* loop, jrcxz */
		op->flow = PROBE_FLOW_IF;
		op->destination = next + insn->immediate.value;
		return;
	case 0xe8:
		op->flow = PROBE_FLOW_CALL;
		break;
	case 0xe9: case 0xeb:
		op->flow = PROBE_FLOW_JUMP;
		break;
	case 0xff:
		if (which == 2 || which == 4)
			op->flow = which == 2 ? PROBE_FLOW_CALL : PROBE_FLOW_INDIRECT;
		else if (which == 3 || which == 5)
			op->flow = PROBE_FLOW_TRAP;
		return;
	case 0xc2: case 0xc3:
		op->flow = PROBE_FLOW_RETURN;
		op->step = PROBE_STEPPED_RETURN;
		return;
	case 0xcd: case ESCAPE + 0x05:			/* int, syscall */
		op->flow = PROBE_FLOW_CALL;
		op->unprobeable = true;
		return;
	case 0x90: case ESCAPE + 0x1f:
		op->flow = PROBE_FLOW_NOP;
		op->step = PROBE_NOP;
		return;
	case 0xca ... 0xcc: case 0xcf: case 0xea:	/* far returns, int3, a far jump */
	case 0xf1: case 0xf4: case ESCAPE + 0x34:	/* int1, hlt, sysenter */
	case ESCAPE + 0x0b: case ESCAPE + 0xb9: case ESCAPE + 0xff:	/* ud2, ud1, ud0 */
		op->flow = PROBE_FLOW_TRAP;
		return;
	default:
		return;
	}

	op->destination = next + insn->immediate.value;
	op->step = PROBE_EMULATED_BRANCH;
	op->unprobeable = has_prefix(insn, "\x66");
}

static int bytes_pushed(const struct insn *insn, int opcode, const struct probe_op *op, int word)
{
	bool on_sp = !op->operand.in_memory && op->operand.base == registers[SP];
	int which = X86_MODRM_REG(insn->modrm.value);

	switch (opcode) {
	case 0x50 ... 0x57: case 0x68: case 0x6a: case 0x9c:
		return word;
	case 0x58 ... 0x5f: case 0x8f: case 0x9d:
		return -word;
	case 0xff:
		return which == 6 ? word : 0;
	case 0x81: case 0x83:				/* add, sub, cmp and others */
		if (!on_sp || which == 7)
			return 0;
		if (which == 0 || which == 5)
			return which ? insn->immediate.value : -insn->immediate.value;
		return PROBE_UNKNOWN_DEPTH;
	case 0x01: case 0x21: case 0x29: case 0x89:	/* add, and, sub, mov */
		return on_sp ? PROBE_UNKNOWN_DEPTH : 0;
	case 0x03: case 0x23: case 0x2b: case 0x8b: case 0x8d:
		return register_operand(insn) == SP ? PROBE_UNKNOWN_DEPTH : 0;
	case 0x87:					/* xchg */
		return on_sp || register_operand(insn) == SP ? PROBE_UNKNOWN_DEPTH : 0;
	case 0x94: case 0xc8: case 0xc9:		/* xchg, enter, leave */
		return PROBE_UNKNOWN_DEPTH;
	default:
		return 0;
	}
}

/* The kernel refuses some of these, but only once a process maps the file, and silently. */
static bool is_unprobeable(const struct insn *insn, int opcode)
{
	/* It takes the opcodes of vector instructions for those of jumps, and skips them. */
	if (insn->vex_prefix.nbytes || has_prefix(insn, "\x26\x2e\x36\x3e\xf0"))
		return true;

	switch (opcode) {
	case 0x90:					/* it skips an xchg as a nop */
		return insn->rex_prefix.nbytes;
	case 0xa4 ... 0xa7: case 0xaa ... 0xaf:		/* each round would hit the probe */
		return has_prefix(insn, "\xf2\xf3");
	case 0x9c:					/* pushf would save the trap flag */
	case 0x07: case 0x17: case 0x1f: case 0x8e:	/* loads of segment registers */
	case 0x6c ... 0x6f: case 0xe4 ... 0xe7: case 0xec ... 0xef: case 0xfa: case 0xfb:
	case 0xc6 ... 0xc7:
		/* Of the last two, only xabort and xbegin. */
		return (opcode | 1) != 0xc7 || X86_MODRM_REG(insn->modrm.value);
	default:
		return false;
	}
}

bool probe_decode_x86(const struct probe_image *image, __u64 address, struct probe_op *op)
{
	size_t size;
	const __u8 *code = probe_image__bytes(image, address, &size);
	struct insn insn;
	int opcode;

	if (insn_decode(&insn, code, min_t(size_t, size, MAX_INSN_SIZE),
			image->word == 8 ? INSN_MODE_64 : INSN_MODE_32))
		return false;

	op->length = insn.length;
	opcode = insn.opcode.bytes[0];
	if (insn.vex_prefix.nbytes || insn.opcode.nbytes > 2)
		opcode = OTHER_MAP;
	else if (opcode == 0x0f)
		opcode = ESCAPE + insn.opcode.bytes[1];

	/* The decoder does not know AMD's XOP, and gives it the length of a pop. */
	if (opcode == 0x8f && X86_MODRM_REG(insn.modrm.value))
		return false;

	if (insn.modrm.nbytes)
		op->operand = other_operand(&insn, address + insn.length);
	if (op->operand.in_memory && op->operand.base == PROBE_NO_REGISTER)
		op->reference = op->operand.displacement;
	else if ((opcode & ~7) == 0xb8 || opcode == 0xc7)
		op->reference = (__u32)insn.immediate.value;

	decode_flow(&insn, opcode, address + insn.length, op);
	op->pushed = bytes_pushed(&insn, opcode, op, image->word);
	op->unprobeable |= op->flow == PROBE_FLOW_TRAP || is_unprobeable(&insn, opcode);
	if (opcode == 0x90 || ((opcode & ~7) == 0x50 && insn.length == 1 + (*code == 0x41)))
		op->step = PROBE_EMULATED;
	return true;
}
