/* SPDX-License-Identifier: GPL-2.0 */
/* Measuring what probes cost. */
#ifndef BPFPMU_LIB_CALIBRATE_H
#define BPFPMU_LIB_CALIBRATE_H

#include "lib/trial.h"

/* In user space, calibration needs this many sites at once. */
#define KNOWN_SITES	3

struct calibration {
	struct accuracy in_kernel[MAX_EVENTS], in_user_space[MAX_EVENTS];
	int *slack;	/* for each row: the instructions by which a call's probes can be out */
	int drift;	/* so many of those can be others in the next run */
};

/*
 * Fill in what @set says about the events, and return the number of the one that the
 * programs are to read first.  It changes places with the first of the list.
 */
int classify_events(const struct event_list *events, struct func_settings *set);

/* Where the programs have event @number of the list, and the other way round. */
static inline int swap_first(int number, int first)
{
	return number == first ? 0 : number ?: first;
}

/* Before they are attached: give the kernel's sites their classes, and start @calibration. */
__checked struct error *classify_sites(const struct meter *meter, struct targets *targets,
				       struct calibration *calibration);

/*
 * Measure what the probes of each of the targets cost, and tell the programs.  The probes can
 * call the kernel's targets, so those are to be attached already; the others must not be.
 */
__checked struct error *calibrate(const struct meter *meter, const struct targets *targets,
				  struct calibration *calibration);

/* The same for what an interrupt costs outside its own probes, which can call the targets too. */
__checked struct error *calibrate_interrupts(const struct meter *meter);

#endif /* BPFPMU_LIB_CALIBRATE_H */
