/* SPDX-License-Identifier: GPL-2.0 */
/* Loading and attaching the programs of "bpfpmu why".  These functions exit if they fail. */
#ifndef BPFPMU_WHY_LOAD_H
#define BPFPMU_WHY_LOAD_H

#include "cli/run.h"
#include "lib/counters.h"
#include "why/roots.h"

struct why_programs {
	struct why_shared *shared;
	int ring;
	struct bpf_program *on_condition;
};

/* @recorder is NULL if there is none.  It gives @run its means of following tasks. */
struct why_programs attach_programs(const struct roots *roots, const struct counter *recorder,
				    int only_error, struct run *run);

/* The hits of the roots' probes, in any task, that the kernel has skipped. */
__u64 skipped_roots(void);

/* Take the probes off the callees, which slow all of the kernel down. */
void detach_callees(void);

#endif /* BPFPMU_WHY_LOAD_H */
