/* SPDX-License-Identifier: GPL-2.0 */
/* Measuring what probes cost. */
#ifndef BPFPMU_LIB_CALIBRATE_H
#define BPFPMU_LIB_CALIBRATE_H

#include "lib/events.h"
#include "lib/probes.h"
#include "lib/tables.h"

/* After the targets' rows come those of calibration's function, and of its caller. */
#define EXTRA_ROWS	2

/* So it is with the kernel's sites.  In user space, calibration needs this many at once. */
#define KNOWN_SITES	3

/* Loaded programs that measure calls, and their maps. */
struct meter {
	struct probe_programs programs;
	struct table_maps tables;
	struct program_pair around;	/* run by hand, as a call around a probed one */
	struct bpf_program *trigger;	/* a test run of it calls bpf_fentry_test1() */
	struct bpf_object *object;
	struct bpf_map *overheads, *hit_costs, *tasks;
	const struct func_settings *set;
};

/* Fill in what @set says about the events. */
void classify_events(const struct event_list *events, struct func_settings *set);

/* Measure what the probes of each of the targets cost, and tell the programs. */
__checked struct error *calibrate(const struct meter *meter, const struct targets *targets,
				  const struct event_list *events);

#endif /* BPFPMU_LIB_CALIBRATE_H */
