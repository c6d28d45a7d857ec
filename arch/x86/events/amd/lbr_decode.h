/* SPDX-License-Identifier: GPL-2.0 */
/* AMD's branch records, as filtered entries. */
#ifndef _X86_EVENTS_AMD_LBR_DECODE_H
#define _X86_EVENTS_AMD_LBR_DECODE_H

#include <linux/perf_event.h>

unsigned int amd_lbr_decode(int br_sel, struct perf_branch_entry *out, unsigned int max);

#endif /* _X86_EVENTS_AMD_LBR_DECODE_H */
