/* SPDX-License-Identifier: GPL-2.0 */
/* This session's followers, and what they have counted. */
#ifndef BPFPMU_STAT_FOLLOWER_H
#define BPFPMU_STAT_FOLLOWER_H

#include "cli/run.h"
#include "stat/cgroups.h"
#include "stat/rows.h"

/* Attach to a leader of each event, and give @run its means of following tasks. */
void attach_followers(const struct event_list *events, const struct cgroups *cgroups,
		      struct run *run);

/* How many of the events are counted privately, on some CPU. */
int count_private_events(void);

/* Charge each CPU's running task up to now, and note where an event is not alive. */
void flush_followers(void);

/* Add to @rows what has been charged since the last time. */
void drain_followers(struct stat_rows *rows);

#endif /* BPFPMU_STAT_FOLLOWER_H */
