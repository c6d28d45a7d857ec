// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's LbrExtV2 records, as filtered entries.
 *
 * Each record is a pair of MSRs, source then target, and the first pair is the
 * newest.  Flags above the target's address say whether the record is valid;
 * valid records can follow one that is not.
 */
#include <linux/perf_event.h>

#include <asm/sections.h>

#include "../perf_event.h"
#include "../branch.h"
#include "fusion.h"
#include "lbr_decode.h"

#define FROM_MISPRED		BIT_ULL(63)
#define TO_FLAGS_SHIFT		61

/* By the target's flags: valid, speculative, and erroneous, which is erratum 1452. */
static const u8 lbr_spec[8] = {
	[0b010] = PERF_BR_SPEC_WRONG_PATH,
	[0b100] = PERF_BR_NON_SPEC_CORRECT_PATH,
	[0b110] = PERF_BR_SPEC_CORRECT_PATH,
};

static __always_inline bool lbr_in_entry_text(unsigned long ip)
{
	return ip >= (unsigned long)__entry_text_start && ip < (unsigned long)__entry_text_end;
}

static noinline int lbr_disassemble_offset(u64 from, u64 to)
{
	int offset;

	return branch_type_fused(from, to, 0, &offset) == X86_BR_NONE ? 0 : offset;
}

/* The source may be an instruction that was fused with the branch: how far on is that? */
static __always_inline int lbr_branch_offset(u64 from, u64 to)
{
	int offset = amd_fused_length(from);

	/* An interrupt's source is where it will return to, whatever follows that. */
	if (!offset || (lbr_in_entry_text(to) && !lbr_in_entry_text(from)))
		return 0;

	return offset > 0 ? offset : lbr_disassemble_offset(from, to);
}

static __always_inline unsigned int
lbr_walk(bool by_address, int br_sel, struct perf_branch_entry *out, unsigned int max)
{
	const u32 end_msr = MSR_AMD_SAMP_BR_FROM + 2 * x86_pmu.lbr_nr;
	const int sign_bit = boot_cpu_data.x86_virt_bits - 1;
	struct perf_branch_entry *entry = out, *end = out + max;

	for (u32 msr = MSR_AMD_SAMP_BR_FROM; msr < end_msr && entry < end; msr += 2) {
		u64 from, to = __rdmsr(msr + 1), fields = lbr_spec[to >> TO_FLAGS_SHIFT];
		int type, offset;

		if (!fields)
			continue;

		from = __rdmsr(msr);
		fields = fields << BRANCH_SPEC_SHIFT |
			 (from & FROM_MISPRED ? BRANCH_MISPRED : BRANCH_PREDICTED);
		from = sign_extend64(from, sign_bit);
		to = sign_extend64(to, sign_bit);
		if (!x86_branch_visible(br_sel, from, to))
			continue;

		if (by_address) {
			x86_branch_store(entry++, from + lbr_branch_offset(from, to), to, fields);
			continue;
		}

		type = branch_type_fused(from, to, 0, &offset);
		x86_branch_store(entry, from + offset, to, fields);
		if (x86_branch_keep(br_sel, entry, type))
			entry++;
	}
	return entry - out;
}

/**
 * amd_lbr_decode() - read the records that a filter admits, the newest first
 * @br_sel:	the X86_BR_* bits that are wanted
 * @out:	receives the entries, and perhaps a rejected one after the last
 * @max:	how many it has room for
 *
 * The MSRs are read natively, as rdmsrq() is a call under PARAVIRT_XXL.
 *
 * Context: Interrupts off, and the recorder standing still.
 * Return: The number of entries.
 */
unsigned int amd_lbr_decode(int br_sel, struct perf_branch_entry *out, unsigned int max)
{
	if (br_sel & X86_BR_BY_ADDRESS)
		return lbr_walk(true, br_sel, out, max);

	return lbr_walk(false, br_sel, out, max);
}
