/* SPDX-License-Identifier: GPL-2.0 */
/* Trials: calls of a known function, measured by the programs that will measure the targets. */
#ifndef BPFPMU_LIB_TRIAL_H
#define BPFPMU_LIB_TRIAL_H

#include "lib/events.h"
#include "lib/known.h"
#include "lib/probes.h"
#include "lib/tables.h"

/* Loaded programs that measure calls, and their maps. */
struct meter {
	struct probe_programs programs;
	struct table_maps tables;
	struct program_pair around;	/* run by hand, as a call around a probed one */
	struct bpf_program *trigger;	/* a test run of it calls KNOWN_KERNEL_FUNCTION */
	struct bpf_program *read_code;
	struct known_run *known;
	struct bpf_object *object;
	struct bpf_map *site_costs, *hit_costs;
	const struct func_settings *set;
	const struct event *events[MAX_EVENTS];	/* in the programs' order */
};

struct trials {
	struct trials_of_event {
		bool counted;
		__s64 inside, around;	/* the least of the known function, and of its caller */
		__s64 spread;		/* nine in ten of the first are within this of the least */
	} of[MAX_EVENTS];
	__u32 preempt_counts[NR_ENDS];
};

/* With @pending, only the calls count all through which a reschedule was pending. */
__checked struct error *run_trials(const struct meter *meter, const struct known *known,
				   bool pending, struct trials *trials);

/* Put the kernel's code at @address into @meter->known. */
__checked struct error *read_kernel_code(const struct meter *meter, __u64 address);

#endif /* BPFPMU_LIB_TRIAL_H */
