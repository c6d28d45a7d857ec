/* SPDX-License-Identifier: GPL-2.0 */
/* One session's reading of a ledger that is by task: whose counts it wants, and for which rows. */
#ifndef BPFPMU_STAT_ACCOUNTS_H
#define BPFPMU_STAT_ACCOUNTS_H

#include "stat/cgroups.h"
#include "stat/ledgers.h"
#include "stat/rows.h"

struct reader {
	const struct ledger *ledger;
	struct cgroups *cgroups;
	struct stat_rows *rows;
	int event;
	bool overrun;		/* it has missed some of the log */

	/* The rest is private. */
	__u64 position;
	void *marks;
	__u64 *followed;	/* a bit for each pid; or NULL for all tasks */
	pid_t command;		/* which is followed from its exec on */
	bool counting;
	struct mark *ended;
};

/* Take the log from here on. */
void watch_log(struct reader *reader);

/* Count from the flush that has just been made.  @command is the session's, or 0. */
void start_reading(struct reader *reader, pid_t command);

/* Call this often, as the log is a ring. */
void read_log(struct reader *reader);

/* After a flush: add all that has been charged since the last time. */
void read_accounts(struct reader *reader);

#endif /* BPFPMU_STAT_ACCOUNTS_H */
