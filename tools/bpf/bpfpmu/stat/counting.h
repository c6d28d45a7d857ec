/* SPDX-License-Identifier: GPL-2.0 */
/* This session's leaders and ledgers, and what they have counted. */
#ifndef BPFPMU_STAT_COUNTING_H
#define BPFPMU_STAT_COUNTING_H

#include "stat/rows.h"

/* Get a leader and a ledger for each event.  The counts go to @report's rows. */
void open_counting(struct stat_report *report);

/* How many of the events are counted privately, on some CPU. */
int count_private_events(void);

/* @command is the session's, or 0. */
void start_counting(pid_t command);

/* Between reports: keep up with the logs, and with CPUs that come online. */
void keep_counting(void);

/* Add to the rows all that has been counted up to now, and note what they may lack. */
void collect_counts(void);

#endif /* BPFPMU_STAT_COUNTING_H */
