// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's branch records, as filtered entries.
 *
 * The model-specific LBR is a ring whose newest record the TOS register names,
 * in one of several formats.  The architectural LBR always has the newest in
 * record 0, as has the copy that XSAVES or PEBS makes.  In all of them a record
 * that was never written has a zero source, and so have all that are older.
 *
 * Each decoder writes the entries that @br_sel admits to @out, the newest first
 * and @max at most, and returns their number.  It may leave a rejected entry
 * after the last.  It needs interrupts off and the recorder standing still.
 *
 * That makes cost matter.  So the MSRs are read natively, as rdmsrq() is a call
 * under PARAVIRT_XXL, and the common case of each loop is compiled on its own.
 */
#include <linux/bitfield.h>
#include <linux/perf_event.h>

#include "../perf_event.h"
#include "lbr_decode.h"

/* The source or target, if it is in a ring that the architectural LBR leaves out. */
#define ARCH_LBR_HIDDEN		U64_MAX

/* Formats without an LBR_INFO register keep their flags above the addresses. */
#define FROM_TSX		(LBR_INFO_IN_TX | LBR_INFO_ABORT)
#define TO_CYCLES		GENMASK_ULL(63, 48)

/* The entry's bit-fields for the three flags and the cycles of an LBR_INFO. */
static __always_inline u64 lbr_info_fields(u64 info)
{
	static const u8 by_top_bits[] = {
		BRANCH_PREDICTED,
		BRANCH_PREDICTED | BRANCH_ABORT,
		BRANCH_PREDICTED | BRANCH_IN_TX,
		BRANCH_PREDICTED | BRANCH_IN_TX | BRANCH_ABORT,
		BRANCH_MISPRED,
		BRANCH_MISPRED | BRANCH_ABORT,
		BRANCH_MISPRED | BRANCH_IN_TX,
		BRANCH_MISPRED | BRANCH_IN_TX | BRANCH_ABORT,
	};

	return by_top_bits[info >> 61] | (info & LBR_INFO_CYCLES) << BRANCH_CYCLES_SHIFT;
}

/* Record @i, whose source register holds @from, if there is no LBR_INFO to read. */
static void lbr_store_packed(struct perf_branch_entry *entry, unsigned int i, u64 from)
{
	u64 to, info = from & LBR_INFO_MISPRED, fields = 0;

	if (x86_pmu.intel_cap.lbr_format == LBR_FORMAT_32) {
		x86_branch_store(entry, lower_32_bits(from), upper_32_bits(from), 0);
		return;
	}

	to = __rdmsr(x86_pmu.lbr_to + i);
	if (x86_pmu.lbr_from_flags) {
		/* With TSX off, a restored record has its sign in these two bits. */
		if (x86_pmu.lbr_has_tsx &&
		    (boot_cpu_has(X86_FEATURE_HLE) || boot_cpu_has(X86_FEATURE_RTM)))
			info |= from & FROM_TSX;
		from = sign_extend64(from, x86_pmu.lbr_has_tsx ? 60 : 62);

		if (x86_pmu.lbr_to_cycles) {
			info |= FIELD_GET(TO_CYCLES, to);
			to = sign_extend64(to, 47);
		}
		fields = lbr_info_fields(info);
	}
	x86_branch_store(entry, from, to, fields);
}

static __always_inline unsigned int
lbr_walk_ring(unsigned int tos, bool has_info, bool by_address, int br_sel,
	      struct perf_branch_entry *out, unsigned int max)
{
	const u32 from_msr = x86_pmu.lbr_from, to_msr = x86_pmu.lbr_to;
	const u32 info_msr = x86_pmu.lbr_info, depth = x86_pmu.lbr_nr;
	const u64 valid = x86_pmu.lbr_has_tsx ? U64_MAX : ~FROM_TSX;
	struct perf_branch_entry *entry = out, *end = out + max;
	bool kept = false;

	for (u32 at = tos; at != tos - depth && entry < end; at--) {
		u32 i = at & (depth - 1);
		u64 from = __rdmsr(from_msr + i);

		if (!from)
			break;

		if (has_info) {
			u64 to = __rdmsr(to_msr + i);

			x86_branch_store(entry, from, to,
					 lbr_info_fields(__rdmsr(info_msr + i) & valid));
		} else {
			lbr_store_packed(entry, i, from);

			/* Haswell follows an abort's record with an unflagged copy. */
			if (entry->abort && x86_pmu.lbr_double_abort && kept) {
				entry[-1] = *entry;
				entry--;
			}
		}

		if (by_address)
			kept = x86_branch_visible(br_sel, entry->from, entry->to);
		else
			kept = x86_branch_keep(br_sel, entry,
					       branch_type(entry->from, entry->to, entry->abort));
		if (kept)
			entry++;
	}
	return entry - out;
}

/* The model-specific LBR, whose TOS register holds @tos. */
unsigned int intel_lbr_decode_ring(const struct cpu_hw_events *cpuc, unsigned int tos,
				   int br_sel, struct perf_branch_entry *out,
				   unsigned int max)
{
	bool has_info = x86_pmu.lbr_has_info &&
			!(cpuc->lbr_sel && (cpuc->lbr_sel->config & LBR_NO_INFO));
	bool by_address = br_sel & X86_BR_BY_ADDRESS;

	if (has_info && by_address)
		return lbr_walk_ring(tos, true, true, br_sel, out, max);

	return lbr_walk_ring(tos, has_info, by_address, br_sel, out, max);
}

/* An architectural record has the type of a near branch.  All others have one type. */
static const struct {
	int sel;
	u32 field;
} lbr_types[16] = {
	{ X86_BR_JCC,		PERF_BR_COND << BRANCH_TYPE_SHIFT },
	{ X86_BR_IND_JMP,	PERF_BR_IND << BRANCH_TYPE_SHIFT },
	{ X86_BR_JMP,		PERF_BR_UNCOND << BRANCH_TYPE_SHIFT },
	{ X86_BR_IND_CALL,	PERF_BR_IND_CALL << BRANCH_TYPE_SHIFT },
	{ X86_BR_CALL,		PERF_BR_CALL << BRANCH_TYPE_SHIFT },
	{ X86_BR_RET,		PERF_BR_RET << BRANCH_TYPE_SHIFT },
};

/* @saved is NULL for the architectural LBR's own registers. */
static __always_inline unsigned int
lbr_walk_array(const struct lbr_entry *saved, bool by_address, bool counters, int br_sel,
	       struct perf_branch_entry *out, unsigned int max)
{
	struct perf_branch_entry *entry = out, *end = out + max;
	const u32 depth = x86_pmu.lbr_nr;
	u64 valid = U64_MAX, implied = 0;

	/* CPUID says which fields mean anything.  Without it, this is PEBS's copy of a ring. */
	if (!cpu_feature_enabled(X86_FEATURE_ARCH_LBR)) {
		implied = LBR_INFO_CYC_CNT_VALID;
	} else {
		if (!x86_pmu.lbr_mispred)
			valid &= ~LBR_INFO_MISPRED;
		if (!x86_pmu.lbr_timed_lbr)
			valid &= ~LBR_INFO_CYC_CNT_VALID;
	}
	if (!x86_pmu.lbr_br_type)
		implied |= LBR_INFO_BR_TYPE;

	for (u32 i = 0; i < depth && entry < end; i++) {
		u64 from = saved ? saved[i].from : __rdmsr(MSR_ARCH_LBR_FROM_0 + i);
		u64 to, info, fields;
		int type;

		if (!from)
			break;
		if (from == ARCH_LBR_HIDDEN)
			continue;

		to = saved ? saved[i].to : __rdmsr(MSR_ARCH_LBR_TO_0 + i);
		if (!x86_branch_visible(br_sel, from, to))
			continue;

		info = saved ? saved[i].info : __rdmsr(MSR_ARCH_LBR_INFO_0 + i);
		info = (info & valid) | implied;
		if (!(info & LBR_INFO_CYC_CNT_VALID))
			info &= ~LBR_INFO_CYCLES;

		type = FIELD_GET(LBR_INFO_BR_TYPE, info);
		fields = lbr_info_fields(info) | lbr_types[type].field;
		if (counters)
			fields |= (info >> LBR_INFO_BR_CNTR_OFFSET & LBR_INFO_BR_CNTR_FULL_MASK)
				  << BRANCH_RESERVED_SHIFT;
		x86_branch_store(entry, from, to, fields);

		if (by_address ||
		    x86_branch_keep(br_sel, entry,
				    lbr_types[type].sel ?: branch_type(from, to, entry->abort)))
			entry++;
	}
	return entry - out;
}

static __always_inline unsigned int
lbr_decode_array(const struct lbr_entry *saved, int br_sel, struct perf_branch_entry *out,
		 unsigned int max)
{
	bool by_address = br_sel & X86_BR_BY_ADDRESS, counters = br_sel & X86_BR_RAW_COUNTERS;

	if (by_address && !counters)
		return lbr_walk_array(saved, true, false, br_sel, out, max);

	return lbr_walk_array(saved, by_address, counters, br_sel, out, max);
}

/* The copy that XSAVES or PEBS has made. */
unsigned int intel_lbr_decode_saved(const struct lbr_entry *saved, int br_sel,
				    struct perf_branch_entry *out, unsigned int max)
{
	return saved ? lbr_decode_array(saved, br_sel, out, max) : 0;
}

/*
 * The architectural LBR.  One caller can interrupt another in cpuc->lbr_xsave: as
 * the recorder stands still, it only stores the same records again.
 */
unsigned int intel_lbr_decode_arch(const struct cpu_hw_events *cpuc, int br_sel,
				   struct perf_branch_entry *out, unsigned int max)
{
	struct x86_perf_task_context_arch_lbr_xsave *area = cpuc->lbr_xsave;

	if (!area)
		return lbr_decode_array(NULL, br_sel, out, max);

	/* An LBR that is off and empty is not stored, which would leave the old records. */
	xsaves(&area->xsave, XFEATURE_MASK_LBR);
	if (!(area->header.xfeatures & XFEATURE_MASK_LBR))
		return 0;

	return intel_lbr_decode_saved(area->lbr.entries, br_sel, out, max);
}
