/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's branch records, as filtered entries.  Include after "perf_event.h". */
#ifndef _X86_EVENTS_INTEL_LBR_DECODE_H
#define _X86_EVENTS_INTEL_LBR_DECODE_H

#include "../branch.h"

/* In a br_sel: leave the record's branch counters in the entry's reserved bits. */
#define X86_BR_RAW_COUNTERS	BIT(29)

unsigned int intel_lbr_decode_ring(const struct cpu_hw_events *cpuc, unsigned int tos,
				   int br_sel, struct perf_branch_entry *out,
				   unsigned int max);
unsigned int intel_lbr_decode_saved(const struct lbr_entry *saved, int br_sel,
				    struct perf_branch_entry *out, unsigned int max);
unsigned int intel_lbr_decode_arch(const struct cpu_hw_events *cpuc, int br_sel,
				   struct perf_branch_entry *out, unsigned int max);

/* The filter for the samples of this CPU. */
static inline int intel_lbr_sample_filter(const struct cpu_hw_events *cpuc)
{
	int br_sel = cpuc->br_sel | X86_BR_RAW_COUNTERS;

	if ((br_sel & (X86_BR_ALL | X86_BR_TYPE_SAVE)) == X86_BR_ALL)
		br_sel |= X86_BR_BY_ADDRESS;
	return br_sel;
}

#endif /* _X86_EVENTS_INTEL_LBR_DECODE_H */
