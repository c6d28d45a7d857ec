/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the decoders of branch records share: building an entry, and the software
 * filter, as the hardware's is coarser than perf's.  Include after "perf_event.h".
 */
#ifndef _X86_EVENTS_BRANCH_H
#define _X86_EVENTS_BRANCH_H

/*
 * In a br_sel: it wants every type of branch, so the two addresses decide and
 * nothing is disassembled.  That saves some 400 instructions a record.
 */
#define X86_BR_BY_ADDRESS	BIT(30)

/* The bit-fields of struct perf_branch_entry as one word, which is cheaper to build. */
#define BRANCH_MISPRED		BIT_ULL(0)
#define BRANCH_PREDICTED	BIT_ULL(1)
#define BRANCH_IN_TX		BIT_ULL(2)
#define BRANCH_ABORT		BIT_ULL(3)
#define BRANCH_CYCLES_SHIFT	4
#define BRANCH_TYPE_SHIFT	20
#define BRANCH_SPEC_SHIFT	24
#define BRANCH_RESERVED_SHIFT	PERF_BRANCH_ENTRY_INFO_BITS_MAX

static __always_inline void x86_branch_store(struct perf_branch_entry *entry,
					     u64 from, u64 to, u64 fields)
{
	u64 *words = (u64 *)entry;

	BUILD_BUG_ON(sizeof(*entry) != 3 * sizeof(u64));
	words[0] = from;
	words[1] = to;
	words[2] = fields;
}

/*
 * Does @br_sel admit the privilege of a branch?  That is its target's, but a
 * return to user space would give away a kernel address.
 */
static __always_inline bool x86_branch_visible(int br_sel, u64 from, u64 to)
{
	if (kernel_ip(to))
		return br_sel & X86_BR_KERNEL;

	return (br_sel & X86_BR_USER) && (!kernel_ip(from) || (br_sel & X86_BR_KERNEL));
}

/**
 * x86_branch_keep() - put one entry through the software filter
 * @br_sel:	the X86_BR_* bits that are wanted
 * @entry:	the entry; gets its type if @br_sel asks for that
 * @type:	the X86_BR_* type of the branch
 *
 * Context: Any.
 * Return: Whether the entry is wanted.
 */
static inline bool x86_branch_keep(int br_sel, struct perf_branch_entry *entry, int type)
{
	if (type == X86_BR_NONE || !x86_branch_visible(br_sel, entry->from, entry->to))
		return false;

	if (br_sel & X86_BR_ANYTX)
		type |= entry->in_tx ? X86_BR_IN_TX : X86_BR_NO_TX;
	if (type & ~br_sel)
		return false;

	if (br_sel & X86_BR_TYPE_SAVE)
		entry->type = common_branch_type(type);

	return true;
}

#endif /* _X86_EVENTS_BRANCH_H */
