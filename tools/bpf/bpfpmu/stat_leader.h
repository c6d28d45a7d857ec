/* SPDX-License-Identifier: GPL-2.0 */
/* Getting a leader for an event: another session's, a new shared one, or a private one. */
#ifndef BPFPMU_STAT_LEADER_H
#define BPFPMU_STAT_LEADER_H

#include "../../lib/bperf/leader.h"
#include "events.h"

struct leader {
	struct bperf_leader fds;
	int events_fd, prev_fd;
	bool shared;
};

/* Can programs call bpf_perf_event_read_value()? */
bool has_read_value(void);

/* Shared if it can be; if not, this says why.  Exits if the event does not open. */
struct leader get_leader(const struct event *event, const struct variant *variant);

/* Give up a shared @leader for a private one, and say @why. */
void go_private(struct leader *leader, const struct event *event, const struct variant *variant,
		const char *why);

#endif /* BPFPMU_STAT_LEADER_H */
