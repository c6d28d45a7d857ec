/* SPDX-License-Identifier: GPL-2.0 */
/* What the planner tells calls.bpf.h about each instruction that has a breakpoint. */
#ifndef __PROBE_SITE_H
#define __PROBE_SITE_H

/* A site with none of these is where a jump may land, or where a call returns to. */
enum probe_role {
	PROBE_ENTRY		= 1 << 0,
	PROBE_FALLEN_INTO	= 1 << 1,	/* an entry with a way in that has no site */
	PROBE_RETURN		= 1 << 2,
	PROBE_JUMP		= 1 << 3,	/* directly to an entry */
	PROBE_SAME_CALL		= 1 << 4,	/* which then begins no call, as in a loop */
	PROBE_INDIRECT_JUMP	= 1 << 5,
	PROBE_SUSPEND		= 1 << 6,	/* the thread leaves its goroutine or fiber */
	PROBE_RESUME		= 1 << 7,	/* it takes one up again */
	PROBE_UNWOUND		= 1 << 8,	/* longjmp, a catch or a recover leads here */
	PROBE_GO		= 1 << 9,	/* the file is a Go program */
};

/* How the kernel gets past the instruction.  Each way has a cost of its own. */
enum probe_step {
	PROBE_STEPPED,
	PROBE_EMULATED,
	PROBE_NOP,		/* which only newer kernels emulate */
	PROBE_EMULATED_BRANCH,
	PROBE_STEPPED_RETURN,
	PROBE_NR_STEPS
};

/* No loader changes an address modulo this. */
#define PROBE_PAGE		4096

/* An entry's skipped_bytes are fewer than this. */
#define PROBE_MAX_SKIP		32

#define PROBE_NO_REGISTER	0xff

/*
 * Where an indirect jump goes: base + index * scale + displacement, or the pointer that is
 * there.  A register is the number of a word in struct pt_regs.
 */
struct probe_operand {
	__s64 displacement;
	__u8 base, index, scale;
	__u8 in_memory;
	__u8 in_file;		/* the displacement is an address in the file */
};

struct probe_site {
	__u64 address;		/* in the file, like the others */
	__u16 roles;
	__u8 step;
	__u8 word;		/* the bytes of a pointer */

	/* Of an entry, which comes after any first instructions that cannot be probed. */
	__u16 row;
	__u8 skipped, skipped_bytes;

	/* Of a jump. */
	__u64 destination;
	__u32 taken;		/* bit n: with CF, PF, ZF, SF and OF as the bits of n */
	__s32 depth;		/* from the stack pointer up to the frame */
	struct probe_operand operand;
};

#endif /* __PROBE_SITE_H */
