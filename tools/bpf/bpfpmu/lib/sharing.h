/* SPDX-License-Identifier: GPL-2.0 */
/* Getting leaders for events: another session's, new shared ones, or private ones. */
#ifndef BPFPMU_LIB_SHARING_H
#define BPFPMU_LIB_SHARING_H

#include <bperf/leader.h>

#include "lib/events.h"

struct leader {
	const struct event *event;
	const struct variant *variant;
	struct bperf_leader fds;
	int events_fd, prev_fd;		/* a private one has only the first, and no program */
	bool shared;
};

/* Can programs call bpf_perf_event_read_value()? */
bool has_read_value(void);

/*
 * @leaders have their events and variants set.  They are one variant of a lone event, or all
 * variants of all events of a group, in order.  A group is shared whole, and only with sessions
 * that ask for the same group.
 *
 * Shared if they can be; if not, a notice says why.  Sessions find each other through
 * the map at @attr_map_path, or for NULL in the usual places.
 */
__checked struct error *get_leaders(struct leader *leaders, int count, const char *attr_map_path);

/* Keep other sessions from making or changing leaders, as far as can be. */
void lock_leaders(void);
void unlock_leaders(void);

/* For a CPU that has come online, and on which the events of @leaders are dead or missing. */
void close_on_cpu(const struct leader *leaders, int count, int cpu);
__checked struct error *open_on_cpu(const struct leader *leaders, int count, int cpu);

#endif /* BPFPMU_LIB_SHARING_H */
