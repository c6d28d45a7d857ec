/* SPDX-License-Identifier: GPL-2.0 */
/* As much of a machine instruction as it takes to follow a function to its returns. */
#ifndef __PROBE_OP_H
#define __PROBE_OP_H

#include <limits.h>

#include "image.h"
#include "site.h"

enum probe_flow {
	PROBE_FLOW_NEXT,
	PROBE_FLOW_NOP,
	PROBE_FLOW_CALL,	/* or a system call: it need not come back */
	PROBE_FLOW_IF,
	PROBE_FLOW_JUMP,
	PROBE_FLOW_INDIRECT,
	PROBE_FLOW_RETURN,
	PROBE_FLOW_TRAP,
};

#define PROBE_UNKNOWN_DEPTH	INT_MIN

struct probe_op {
	enum probe_flow flow;
	int length;
	int pushed;		/* the bytes that it adds to the stack, or PROBE_UNKNOWN_DEPTH */
	__u64 destination;	/* of a direct branch, or 0 */
	__u64 reference;	/* an address that it loads or uses, or 0 */
	__u32 taken;		/* as in struct probe_site */
	struct probe_operand operand;
	enum probe_step step;
	bool unprobeable;	/* uprobes refuse it, or would run it wrongly */

	/* arm64 makes an address in two steps.  Keep this from one instruction to the next. */
	__u64 pages[32];
};

/* These return false if the bytes at @address are no instruction. */
bool probe_decode_x86(const struct probe_image *image, __u64 address, struct probe_op *op);
bool probe_decode_arm64(const struct probe_image *image, __u64 address, struct probe_op *op);

static inline bool probe_decode(const struct probe_image *image, __u64 address,
				struct probe_op *op)
{
	op->flow = PROBE_FLOW_NEXT;
	op->pushed = 0;
	op->destination = 0;
	op->reference = 0;
	op->taken = ~0U;
	op->operand = (struct probe_operand){
		.base = PROBE_NO_REGISTER, .index = PROBE_NO_REGISTER,
	};
	op->step = PROBE_STEPPED;
	op->unprobeable = false;

	if (!probe_image__is_code(image, address))
		return false;
	return image->machine == EM_AARCH64 ? probe_decode_arm64(image, address, op) :
					      probe_decode_x86(image, address, op);
}

static inline bool probe_can_decode(const struct probe_image *image __maybe_unused)
{
#if defined(__x86_64__)
	return image->machine == (image->word == 8 ? EM_X86_64 : EM_386);
#elif defined(__aarch64__)
	return image->machine == EM_AARCH64;
#else
	return false;
#endif
}

#endif /* __PROBE_OP_H */
