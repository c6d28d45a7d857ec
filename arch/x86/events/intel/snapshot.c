// SPDX-License-Identifier: GPL-2.0
/*
 * Branch snapshots from Intel's two recorders.
 *
 * The model-specific LBR is a ring whose newest record the TOS register names,
 * in one of several formats.  The architectural LBR always has the newest in
 * record 0.  In both, a record that was never written has a zero source, and
 * so have all that are older.
 */
#include <linux/bitfield.h>
#include <linux/perf_event.h>

#include "../perf_event.h"
#include "../snapshot.h"

/* Formats without an LBR_INFO register keep their flags above the address. */
#define FROM_MISPRED		BIT_ULL(63)
#define FROM_IN_TX		BIT_ULL(62)
#define FROM_ABORT		BIT_ULL(61)
#define TO_CYCLES		GENMASK_ULL(63, 48)

static void unpack_flags(struct perf_branch_entry *entry)
{
	u64 from = entry->from, to = entry->to;

	if (x86_pmu.intel_cap.lbr_format == LBR_FORMAT_32) {
		entry->from = lower_32_bits(from);
		entry->to = upper_32_bits(from);
		return;
	}

	if (x86_pmu.lbr_from_flags) {
		entry->mispred = !!(from & FROM_MISPRED);
		entry->predicted = !(from & FROM_MISPRED);
		entry->from = sign_extend64(from, x86_pmu.lbr_has_tsx ? 60 : 62);
	}

	/* With TSX off, a restored record has its sign in these two bits. */
	if (x86_pmu.lbr_has_tsx &&
	    (boot_cpu_has(X86_FEATURE_HLE) || boot_cpu_has(X86_FEATURE_RTM))) {
		entry->in_tx = !!(from & FROM_IN_TX);
		entry->abort = !!(from & FROM_ABORT);
	}

	if (x86_pmu.lbr_to_cycles) {
		entry->cycles = FIELD_GET(TO_CYCLES, to);
		entry->to = sign_extend64(to, 47);
	}
}

static __always_inline void unpack_info(struct perf_branch_entry *entry,
					u64 info, bool tsx)
{
	entry->mispred = !!(info & LBR_INFO_MISPRED);
	entry->predicted = !(info & LBR_INFO_MISPRED);
	entry->in_tx = tsx && (info & LBR_INFO_IN_TX);
	entry->abort = tsx && (info & LBR_INFO_ABORT);
	entry->cycles = info & LBR_INFO_CYCLES;
}

static unsigned int lbr_decode(const struct cpu_hw_events *cpuc,
			       struct perf_branch_entry *out, unsigned int max)
{
	bool info = !cpuc->lbr_sel || !(cpuc->lbr_sel->config & LBR_NO_INFO);
	bool filter = x86_snapshot_filters(cpuc->br_sel);
	unsigned int tos = __rdmsr(x86_pmu.lbr_tos);
	unsigned int age, nr = 0;
	bool kept = false;

	for (age = 0; age < x86_pmu.lbr_nr && nr < max; age++) {
		unsigned int i = (tos - age) & (x86_pmu.lbr_nr - 1);
		struct perf_branch_entry entry = {};

		entry.from = __rdmsr(x86_pmu.lbr_from + i);
		if (!entry.from)
			break;
		if (x86_pmu.intel_cap.lbr_format != LBR_FORMAT_32)
			entry.to = __rdmsr(x86_pmu.lbr_to + i);

		if (!x86_pmu.lbr_has_info)
			unpack_flags(&entry);
		else if (info)
			unpack_info(&entry, __rdmsr(x86_pmu.lbr_info + i),
				    x86_pmu.lbr_has_tsx);

		/* Haswell follows an abort's record with an unflagged copy. */
		if (entry.abort && x86_pmu.lbr_double_abort && kept)
			nr--;

		kept = !filter ||
		       x86_snapshot_keep(cpuc->br_sel, &entry,
					 branch_type(entry.from, entry.to,
						     entry.abort));
		if (kept)
			out[nr++] = entry;
	}

	return nr;
}

/* The record has the type of a near branch.  Others must be disassembled. */
static int arch_lbr_type(const struct perf_branch_entry *entry)
{
	static const int near[] = {
		X86_BR_JCC, X86_BR_IND_JMP, X86_BR_JMP,
		X86_BR_IND_CALL, X86_BR_CALL, X86_BR_RET,
	};

	if (!x86_pmu.lbr_br_type || entry->type >= ARRAY_SIZE(near))
		return branch_type(entry->from, entry->to, entry->abort);

	return near[entry->type] |
	       (kernel_ip(entry->to) ? X86_BR_KERNEL : X86_BR_USER);
}

/* Not by XSAVES: that needs cpuc->lbr_xsave, which we may have interrupted. */
static unsigned int arch_lbr_decode(const struct cpu_hw_events *cpuc,
				    struct perf_branch_entry *out,
				    unsigned int max)
{
	bool filter = x86_snapshot_filters(cpuc->br_sel);
	unsigned int i, nr = 0;

	for (i = 0; i < x86_pmu.lbr_nr && nr < max; i++) {
		struct perf_branch_entry entry = {};
		u64 info;

		entry.from = __rdmsr(MSR_ARCH_LBR_FROM_0 + i);
		if (!entry.from)
			break;
		entry.to = __rdmsr(MSR_ARCH_LBR_TO_0 + i);

		/* CPUID says which of the fields mean anything. */
		info = __rdmsr(MSR_ARCH_LBR_INFO_0 + i);
		if (!x86_pmu.lbr_mispred)
			info &= ~LBR_INFO_MISPRED;
		if (!x86_pmu.lbr_timed_lbr || !(info & LBR_INFO_CYC_CNT_VALID))
			info &= ~LBR_INFO_CYCLES;
		unpack_info(&entry, info, true);
		if (x86_pmu.lbr_br_type)
			entry.type = FIELD_GET(LBR_INFO_BR_TYPE, info);

		if (!filter || x86_snapshot_keep(cpuc->br_sel, &entry,
						 arch_lbr_type(&entry)))
			out[nr++] = entry;
	}

	return nr;
}

static notrace long intel_lbr_snapshot(void *buf, u32 size)
{
	return x86_snapshot(buf, size, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR,
			    lbr_decode);
}

static notrace long intel_arch_lbr_snapshot(void *buf, u32 size)
{
	return x86_snapshot(buf, size, MSR_ARCH_LBR_CTL, ARCH_LBR_CTL_LBREN,
			    arch_lbr_decode);
}

/* Called once the driver has found that the LBR's registers answer. */
void __init intel_snapshot_init(void)
{
	if (boot_cpu_has(X86_FEATURE_ARCH_LBR)) {
		static_call_update(perf_snapshot, intel_arch_lbr_snapshot);
		x86_lbr_hold_init(MSR_ARCH_LBR_CTL, ARCH_LBR_CTL_LBREN);
	} else {
		static_call_update(perf_snapshot, intel_lbr_snapshot);
		x86_lbr_hold_init(MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR);
	}
}
