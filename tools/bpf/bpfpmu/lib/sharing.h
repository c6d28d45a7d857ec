/* SPDX-License-Identifier: GPL-2.0 */
/* Getting a leader for an event: another session's, a new shared one, or a private one. */
#ifndef BPFPMU_LIB_SHARING_H
#define BPFPMU_LIB_SHARING_H

#include <bperf/leader.h>

#include "lib/events.h"

struct leader {
	struct bperf_leader fds;
	int events_fd, prev_fd;
	bool shared;
};

/* Can programs call bpf_perf_event_read_value()? */
bool has_read_value(void);

/*
 * Shared if it can be; if not, a notice says why.  Sessions find each other through
 * the map at @attr_map_path, or for NULL in the usual places.
 */
__checked struct error *get_leader(struct leader *leader, const struct event *event,
				   const struct variant *variant, const char *attr_map_path);

/* Give up a shared @leader for a private one, and say @why. */
__checked struct error *go_private(struct leader *leader, const struct event *event,
				   const struct variant *variant, const char *why);

#endif /* BPFPMU_LIB_SHARING_H */
