/* SPDX-License-Identifier: GPL-2.0 */
/* Where and when each event was counted, and so what its counts may lack. */
#ifndef BPFPMU_STAT_COVERAGE_H
#define BPFPMU_STAT_COVERAGE_H

#include "stat/rows.h"

/* With @by_task, the ledgers see each context switch, and time a task wherever it runs. */
void start_coverage(const struct event_list *events, bool by_task);

/* What a flush has found on an online CPU, or that the CPU is offline. */
void note_cpu(int event, int cpu, bool alive, bool first_flush);
void note_offline_cpu(int event, int cpu);

/* At each flush: how often @event's own probe has been skipped in all, and its other gaps. */
void note_skipped(int event, __u64 total);
void note_gaps(int event, unsigned int gaps);
void note_missed_tasks(void);

/* Those of the last report, or @all that have been noted. */
void forget_gaps(bool all);

/* Did the last flush find @cpu online? */
bool cpu_was_seen(int event, int cpu);

/* Was @event alive at the last flush, on @cpu or, for ANY, on all that are wanted? */
bool counts_everywhere(int event, int cpu);

/* Were the two events left out on the same CPUs, so that their ratio means something? */
bool counts_alike(int event, int other, int cpu);

/* After a report's last drain: settle the times of groups, and mark the gaps. */
void finish_rows(struct stat_rows *rows);

/* Name the CPUs on which an event was not counted, if that is news; @last, starved groups too. */
void report_gaps(bool last);

#endif /* BPFPMU_STAT_COVERAGE_H */
