// SPDX-License-Identifier: GPL-2.0
/*
 * Branch snapshots from AMD's LbrExtV2.
 *
 * Each record is a pair of MSRs, source then target, and the first pair is the
 * newest.  Flags above the target's address say whether the record is valid;
 * valid records can follow one that is not.
 */
#include <linux/perf_event.h>

#include "../perf_event.h"
#include "../snapshot.h"

#define FROM_MISPRED		BIT_ULL(63)
#define TO_VALID		BIT_ULL(63)
#define TO_SPECULATIVE		BIT_ULL(62)
#define TO_ERRONEOUS		BIT_ULL(61)	/* erratum 1452 */

static unsigned int record_spec(u64 to)
{
	if (!(to & TO_VALID))
		return PERF_BR_SPEC_WRONG_PATH;

	return to & TO_SPECULATIVE ? PERF_BR_SPEC_CORRECT_PATH :
				     PERF_BR_NON_SPEC_CORRECT_PATH;
}

static unsigned int lbr_v2_decode(const struct cpu_hw_events *cpuc,
				  struct perf_branch_entry *out,
				  unsigned int max)
{
	int sign_bit = boot_cpu_data.x86_virt_bits - 1;
	unsigned int i, nr = 0;

	for (i = 0; i < x86_pmu.lbr_nr && nr < max; i++) {
		u64 to = __rdmsr(MSR_AMD_SAMP_BR_FROM + 2 * i + 1);
		struct perf_branch_entry entry = {};
		int type, offset;
		u64 from;

		if (!(to & (TO_VALID | TO_SPECULATIVE)) || (to & TO_ERRONEOUS))
			continue;

		from = __rdmsr(MSR_AMD_SAMP_BR_FROM + 2 * i);
		entry.from = sign_extend64(from, sign_bit);
		entry.to = sign_extend64(to, sign_bit);
		entry.mispred = !!(from & FROM_MISPRED);
		entry.predicted = !(from & FROM_MISPRED);
		entry.spec = record_spec(to);

		/*
		 * The source may be an instruction that was fused with the
		 * branch, so disassemble even if nothing is filtered.
		 */
		type = branch_type_fused(entry.from, entry.to, 0, &offset);
		entry.from += offset;

		if (x86_snapshot_keep(cpuc->br_sel, &entry, type))
			out[nr++] = entry;
	}

	return nr;
}

static notrace long amd_lbr_v2_snapshot(void *buf, u32 size)
{
	return x86_snapshot(buf, size, MSR_AMD_DBG_EXTN_CFG,
			    DBG_EXTN_CFG_LBRV2EN, lbr_v2_decode);
}

/* Called once the driver has found LbrExtV2 and PerfMonV2. */
void __init amd_snapshot_init(void)
{
	static_call_update(perf_snapshot, amd_lbr_v2_snapshot);
	x86_lbr_hold_init(MSR_AMD_DBG_EXTN_CFG, DBG_EXTN_CFG_LBRV2EN);
}
