/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Zen 4 fuses a comparison or a simple sum with the conditional branch after it,
 * and records the pair under the address of the first.  Nearly every source in the
 * kernel is such a pair or a plain branch.  This tells the two apart, at a tenth of
 * the cost of the instruction decoder, to which it leaves all else.
 */
#ifndef _X86_EVENTS_AMD_FUSION_H
#define _X86_EVENTS_AMD_FUSION_H

#include <linux/uaccess.h>

#include <asm/sections.h>

#ifdef CONFIG_X86_64

/* What the first byte of an instruction says of it; 0 for one that is not known here. */
enum {
	FUSE_BRANCH	= 1,
	FUSE_PREFIX,
	FUSE_ESCAPE,		/* 0x0f: the next byte decides */
	FUSE_GROUP_FF,		/* ModRM decides: INC, DEC, or an indirect branch */

	FUSE_MODRM	= BIT(3),
	FUSE_IMM8	= BIT(4),
	FUSE_IMM32	= BIT(5),	/* or of 16 bits, after 0x66 */
	FUSE_FIRST_OF_8	= BIT(6),	/* known only if ModRM's operation is 0 */
};

static const u8 amd_fuse_shapes[256] = {
	/* ADD, OR, AND, SUB, XOR and CMP */
	[0x00 ... 0x03] = FUSE_MODRM, [0x04] = FUSE_IMM8, [0x05] = FUSE_IMM32,
	[0x08 ... 0x0b] = FUSE_MODRM, [0x0c] = FUSE_IMM8, [0x0d] = FUSE_IMM32,
	[0x20 ... 0x23] = FUSE_MODRM, [0x24] = FUSE_IMM8, [0x25] = FUSE_IMM32,
	[0x28 ... 0x2b] = FUSE_MODRM, [0x2c] = FUSE_IMM8, [0x2d] = FUSE_IMM32,
	[0x30 ... 0x33] = FUSE_MODRM, [0x34] = FUSE_IMM8, [0x35] = FUSE_IMM32,
	[0x38 ... 0x3b] = FUSE_MODRM, [0x3c] = FUSE_IMM8, [0x3d] = FUSE_IMM32,
	[0x80] = FUSE_MODRM | FUSE_IMM8,
	[0x81] = FUSE_MODRM | FUSE_IMM32,
	[0x83] = FUSE_MODRM | FUSE_IMM8,
	/* TEST */
	[0x84 ... 0x85] = FUSE_MODRM,
	[0xa8] = FUSE_IMM8,
	[0xa9] = FUSE_IMM32,
	[0xf6] = FUSE_MODRM | FUSE_FIRST_OF_8 | FUSE_IMM8,
	[0xf7] = FUSE_MODRM | FUSE_FIRST_OF_8 | FUSE_IMM32,

	[0x70 ... 0x7f] = FUSE_BRANCH,
	[0xc3] = FUSE_BRANCH,
	[0xe8 ... 0xe9] = FUSE_BRANCH,
	[0xeb] = FUSE_BRANCH,
	[0x0f] = FUSE_ESCAPE,
	[0xff] = FUSE_GROUP_FF,

	/* CS, DS, REX, GS, and the operand size */
	[0x2e] = FUSE_PREFIX,
	[0x3e] = FUSE_PREFIX,
	[0x40 ... 0x4f] = FUSE_PREFIX,
	[0x65 ... 0x66] = FUSE_PREFIX,
};

static __always_inline bool amd_fuse_is_jcc(const u8 *code)
{
	return (code[0] & 0xf0) == 0x70 || (code[0] == 0x0f && (code[1] & 0xf0) == 0x80);
}

/* The length of a ModRM byte, with the SIB byte and the displacement that it implies. */
static __always_inline int amd_fuse_modrm_length(const u8 *modrm)
{
	int mod = modrm[0] >> 6, base = modrm[0] & 7, length = 1;

	if (mod == 3)
		return length;
	if (base == 4)
		base = modrm[length++] & 7;
	if (mod == 1)
		return length + 1;
	return mod == 2 || base == 5 ? length + 4 : length;
}

/* Four prefixes, 11 bytes of instruction, and two of the branch, in whole words. */
#define FUSE_MAX_PREFIXES	4
#define FUSE_WINDOW		24

static __always_inline int amd_fuse_scan(const u8 *code)
{
	const u8 *at = code;
	int shape, imm32 = 4;

	while ((shape = amd_fuse_shapes[*at]) == FUSE_PREFIX) {
		if (*at == 0x66)
			imm32 = 2;
		if (++at > code + FUSE_MAX_PREFIXES)
			return -1;
	}

	if (shape == FUSE_BRANCH)
		return 0;
	if (shape < FUSE_MODRM) {
		int operation = at[1] >> 3 & 7;

		if (shape == FUSE_ESCAPE)
			return amd_fuse_is_jcc(at) ? 0 : -1;
		if (shape != FUSE_GROUP_FF || operation > 5)
			return -1;
		if (operation > 1)
			return 0;
		shape = FUSE_MODRM;
	}

	at++;
	if ((shape & FUSE_FIRST_OF_8) && (*at & 0x38))
		return -1;
	if (shape & FUSE_MODRM)
		at += amd_fuse_modrm_length(at);
	if (shape & FUSE_IMM8)
		at++;
	if (shape & FUSE_IMM32)
		at += imm32;

	return amd_fuse_is_jcc(at) ? at - code : -1;
}

/* A module or JITed code may have gone since the branch.  No device is mapped there. */
static noinline int amd_fuse_scan_module(unsigned long from)
{
	u64 code[FUSE_WINDOW / sizeof(u64)];

	if (from < MODULES_VADDR || from > MODULES_END - FUSE_WINDOW)
		return -1;

	__get_kernel_nofault(&code[0], (u64 *)from, u64, gone);
	__get_kernel_nofault(&code[1], (u64 *)from + 1, u64, gone);
	__get_kernel_nofault(&code[2], (u64 *)from + 2, u64, gone);
	return amd_fuse_scan((u8 *)code);
gone:
	return -1;
}

/**
 * amd_fused_length() - how far after a record's source its branch is
 * @from:	the source.  User space can make that any address, by jumping there.
 *
 * Context: Any.
 * Return: 0 for a branch, the length of an instruction that can be fused with the
 * conditional branch after it, or -1 for anything else.
 */
static __always_inline int amd_fused_length(unsigned long from)
{
	if (from >= (unsigned long)_stext && from < (unsigned long)_etext - FUSE_WINDOW)
		return amd_fuse_scan((u8 *)from);

	return amd_fuse_scan_module(from);
}

#else /* !CONFIG_X86_64 */

static inline int amd_fused_length(unsigned long from)
{
	return -1;
}

#endif /* CONFIG_X86_64 */

#endif /* _X86_EVENTS_AMD_FUSION_H */
