/* SPDX-License-Identifier: GPL-2.0 */
/* Other tracers on the kernel's functions.  Their probes run inside the calls that are measured. */
#ifndef BPFPMU_LIB_RIVALS_H
#define BPFPMU_LIB_RIVALS_H

#include "lib/probes.h"

/* What has been seen so far.  It starts as zeros. */
struct rivals {
	bool *in_row;		/* on one of the targets' sites */
	bool anywhere;
	__u32 last_link;
};

/*
 * A quick look sees the links of BPF programs, and is to come often, as they can be short-lived.
 * A @thorough one also sees the other users of ftrace; if the whole kernel is the target, only
 * while @own has no links.
 */
void look_for_rivals(struct rivals *rivals, const struct targets *targets,
		     const struct probes *own, bool thorough);

#endif /* BPFPMU_LIB_RIVALS_H */
