/* SPDX-License-Identifier: GPL-2.0 */
/* Setting up a measurement of calls, which "func" and "tree" do alike. */
#ifndef BPFPMU_FUNC_MEASURE_H
#define BPFPMU_FUNC_MEASURE_H

#include "cli/options.h"
#include "cli/run.h"
#include "lib/calibrate.h"
#include "lib/counters.h"
#include "lib/rivals.h"

struct measurement {
	struct func_settings chosen;	/* by the command, and by its options */
	bool without_interrupts;
	struct event_list events;
	struct counter *counters;
	int first_event;		/* see classify_events() */
	struct targets targets;
	struct meter meter;
	struct probes probes;
	struct calibration calibration;
	struct rivals rivals;
	struct session tasks;
	struct run session;		/* the command sets its start and its report */
};

extern struct measurement measurement;

/* The command's own options are to lead on to these. */
extern const struct option_spec measure_options[];

/* The steps.  Before the last, which returns the exit status, the command loads its programs. */
void parse_measure_options(int argc, char **argv, const struct option_spec *own, const char *usage);
void open_measurement(void);
int run_measurement(void);

#endif /* BPFPMU_FUNC_MEASURE_H */
