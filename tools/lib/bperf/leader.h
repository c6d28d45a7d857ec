/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The leaders that an attr map lists.  <perf/bpf_perf.h> has the protocol.
 *
 * Functions that take the attr map need it to be locked.
 */
#ifndef __BPERF_LEADER_H
#define __BPERF_LEADER_H

#include <stdbool.h>

/* The leader stays attached while any process has its link open. */
struct bperf_leader {
	int link_fd;
	int prog_fd;
	int diff_fd;
};

/*
 * Open the leader of the attr @key, whose size is that of the map's keys, or else of one that
 * counts the same.  Returns false if there is none that is alive.
 */
bool bperf_leader_find(int attr_map_fd, const void *key, struct bperf_leader *leader);

/* Delete the entries whose leaders have gone.  The keys have @key_size bytes. */
void bperf_leader_prune(int attr_map_fd, unsigned int key_size);

/* Open the leader's map of this name.  Returns -1 if it has none. */
int bperf_leader_open_map(const struct bperf_leader *leader, const char *name);

/* Has the leader a live event on @cpu?  Needs no lock. */
bool bperf_leader_counts_on(const struct bperf_leader *leader, int cpu);

void bperf_leader_close(struct bperf_leader *leader);

#endif /* __BPERF_LEADER_H */
