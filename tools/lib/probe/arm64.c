// SPDX-License-Identifier: GPL-2.0
/* Decoding arm64.  See op.h. */
#include <string.h>

#include "op.h"

#define SP	31
#define NOP	0xd503201f

static __s64 signed_field(__u32 code, int low, int width)
{
	return (__s32)(code << (32 - low - width)) >> (32 - width);
}

static void decode_flow(__u32 code, __u64 address, struct probe_op *op)
{
	if ((code & 0x7c000000) == 0x14000000) {		/* b, bl */
		op->flow = code >> 31 ? PROBE_FLOW_CALL : PROBE_FLOW_JUMP;
		op->destination = address + 4 * signed_field(code, 0, 26);
	} else if ((code & 0xff000000) == 0x54000000 ||		/* b.cond */
		   (code & 0x7e000000) == 0x34000000) {		/* cbz, cbnz */
		op->flow = PROBE_FLOW_IF;
		op->destination = address + 4 * signed_field(code, 5, 19);
	} else if ((code & 0x7e000000) == 0x36000000) {		/* tbz, tbnz */
		op->flow = PROBE_FLOW_IF;
		op->destination = address + 4 * signed_field(code, 5, 14);
	} else if ((code & 0xfe9f0000) == 0xd61f0000) {		/* br, blr, ret */
		static const enum probe_flow flows[] = {
			PROBE_FLOW_INDIRECT, PROBE_FLOW_CALL, PROBE_FLOW_RETURN, PROBE_FLOW_TRAP,
		};

		op->flow = flows[code >> 21 & 3];
		op->operand.base = code >> 5 & 31;
		/* The forms that authenticate their pointer. */
		op->unprobeable = code & 0x800;
	} else if ((code & 0xff000000) == 0xd4000000 || !(code >> 16)) {
		/* svc; or brk, hlt and udf */
		op->flow = (code & 0xffe0001f) == 0xd4000001 ? PROBE_FLOW_CALL : PROBE_FLOW_TRAP;
		op->unprobeable = true;
	}

	if (op->flow != PROBE_FLOW_NEXT)
		op->step = op->flow == PROBE_FLOW_RETURN ? PROBE_STEPPED_RETURN :
							   PROBE_EMULATED_BRANCH;
}

static void decode_data(__u32 code, __u64 address, struct probe_op *op)
{
	int to = code & 31, from = code >> 5 & 31;
	int immediate = (code >> 10 & 0xfff) << (code >> 22 & 1 ? 12 : 0);
	__s64 distance = 4 * signed_field(code, 5, 19) + (code >> 29 & 3);

	if ((code & 0x1f000000) == 0x10000000) {		/* adrp, adr */
		op->step = PROBE_EMULATED;
		if (code >> 31)
			op->pages[to] = (address & ~0xfffULL) + distance * 4096;
		else
			op->reference = address + distance;
	} else if ((code & 0xbf800000) == 0x91000000) {		/* add, sub */
		if (to == SP && from != SP)
			op->pushed = PROBE_UNKNOWN_DEPTH;
		else if (to == SP)
			op->pushed = code >> 30 & 1 ? immediate : -immediate;
		else if (op->pages[from] && !(code >> 30 & 1))
			op->reference = op->pages[from] + immediate;
	} else if ((code & 0xbfe0001f) == 0x8b20001f) {		/* the same, of a register */
		op->pushed = PROBE_UNKNOWN_DEPTH;
	} else if ((code & 0x3a800000) == 0x28800000 && from == SP) {
		/* stp and ldp that move their base */
		int shift = code >> 26 & 1 ? 2 + (code >> 30) : 2 + (code >> 31);

		op->pushed = -signed_field(code, 15, 7) * (1 << shift);
	} else if ((code & 0x3b200400) == 0x38000400 && from == SP) {
		/* str and ldr that do */
		op->pushed = -signed_field(code, 12, 9);
	} else if ((code & 0x3b000000) == 0x18000000) {		/* a load of a literal */
		op->reference = address + 4 * signed_field(code, 5, 19);
		op->unprobeable = true;
	} else if ((code & 0x3f800000) == 0x08000000 ||		/* exclusives */
		   (code & 0x3b200c00) == 0x19000400) {		/* memory copies */
		op->unprobeable = true;
	} else if ((code & 0xffe00000) == 0xd5000000) {
		/* Of the writes to the system, only nop, bti and pac* can be stepped. */
		op->unprobeable = code != NOP && (code & 0xffffff3f) != 0xd503241f &&
				  (code & 0xffffff9f) != 0xd503231f;
		if (code == NOP)
			op->flow = PROBE_FLOW_NOP;
	}
}

bool probe_decode_arm64(const struct probe_image *image, __u64 address, struct probe_op *op)
{
	size_t size;
	const __u8 *bytes = probe_image__bytes(image, address, &size);
	__u32 code;

	if (size < sizeof(code) || address % sizeof(code))
		return false;

	memcpy(&code, bytes, sizeof(code));
	op->length = sizeof(code);
	decode_flow(code, address, op);
	if (op->flow == PROBE_FLOW_NEXT)
		decode_data(code, address, op);
	return true;
}
