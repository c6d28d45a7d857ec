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
	struct bpf_program *triggers[2];	/* a test run calls a known function; by in_rcu */
	struct bpf_program *read_code, *known_hook, *spin;
	struct known_run *known;
	struct bpf_object *object;
	struct bpf_map *site_costs, *hit_costs, *interrupt_costs;
	const struct func_settings *set;
	const struct event *events[MAX_EVENTS];	/* in the programs' order */
	int kind;			/* of the cores whose costs are being measured */
};

struct trials {
	struct trials_of_event {
		bool counted;
		__s64 inside, around;	/* the least of the known function, and of its caller */
		__s64 spread;		/* nine in ten of the first are within this of the least */
	} of[MAX_EVENTS];
	struct probe_context contexts[NR_ENDS];
	bool elsewhere;		/* this task may run on no core of the meter's kind */
};

/* With @pending, only the calls count all through which a reschedule was pending. */
__checked struct error *run_trials(const struct meter *meter, const struct known *known,
				   bool pending, struct trials *trials);

/*
 * What an interrupt counts outside its probes, for each event that it is sure to advance.  The
 * thread is kept to the meter's kind of core.  Zeros if hardly any interrupt comes.
 */
__checked struct error *run_interrupt_trials(const struct meter *meter, struct hit_cost *cost);

/* Put the kernel's code at @address into @meter->known. */
__checked struct error *read_kernel_code(const struct meter *meter, __u64 address);

/* Only these are the same from run to run, and from one kind of core to another. */
bool is_steady(const struct event *event);

/* Does it count in user space, or else in the kernel? */
bool counts_ring(const struct event *event, bool user);

/* Cycles pass for instructions: for a few plain ones, that is as good a guess as any. */
bool counts_instructions(const struct event *event);
bool counts_branches(const struct event *event);

/* What the function itself counts, for the events of which that is known. */
int own_count(const struct known *known, const struct event *event);

/* What is known of the probes of one call, for one event.  Each is the worst of their kinds. */
struct accuracy {
	__s64 cost;		/* what is subtracted */
	__s64 spread;		/* how much more it can be, by chance */
	bool varies;		/* it also depends on where they are, or on what the task holds */
};

void note_accuracy(struct accuracy *worst, __s64 cost, __s64 spread, bool varies);

#endif /* BPFPMU_LIB_TRIAL_H */
