/* SPDX-License-Identifier: GPL-2.0 */
/* Making a ledger, or joining another session's.  These functions exit if they fail. */
#ifndef BPFPMU_STAT_LEDGERS_H
#define BPFPMU_STAT_LEDGERS_H

#include "lib/sharing.h"
#include "stat/ledger.h"

/* It stays attached while any process has its links open. */
struct ledger {
	struct ledger_state *state;
	struct ledger_record *log;
	int accounts, flush;
	int cpus;			/* unless it is by task */
	int links[NR_LINKS];

	/* The programs that a task must not get past: for forks and execs, and for cgroups. */
	int follows_tasks[3], follows_cgroups[1];
};

/*
 * Of the event that @leader has, on each possible CPU that is @wanted.  @kind needs only by_task
 * and by_cpu.  The log and the table of accounts are smaller if there are to be @many.
 */
struct ledger open_ledger(const struct leader *leader, struct ledger_kind kind, const bool *wanted,
			  bool many);

/* Returns whether the event is counting on @cpu, or -ENXIO if that is offline. */
int flush_ledger(const struct ledger *ledger, int cpu, __u64 purpose);

#endif /* BPFPMU_STAT_LEDGERS_H */
