/* SPDX-License-Identifier: GPL-2.0 */
/* The pinned map through which sessions find each other.  See <perf/bpf_perf.h>. */
#ifndef __BPERF_ATTR_MAP_H
#define __BPERF_ATTR_MAP_H

#include <limits.h>
#include <stdbool.h>

struct bperf_attr_map {
	/* The caller sets these. */
	const char *path;	/* the user's choice, or NULL */
	const char *sysfs;	/* where that is mounted */
	unsigned int key_size;	/* for a new map; becomes that of the one opened */
	void (*warn)(const char *why);	/* of what is passed over */

	/* After a failure, its cause: no capital, no full stop. */
	char why[PATH_MAX + 128];
	bool gave_up, locked;
	int lock_fd;
};

/*
 * Open the map, or create and pin it.  Returns its descriptor, or -1.
 *
 * Without a path it is perf_attr_map or, if that is something else,
 * perf_attr_map_<key_size>.  Root or the user must own both it and its mount, which
 * is /sys/fs/bpf or else any other bpffs.
 */
int bperf_attr_map_open(struct bperf_attr_map *map);

/* All attr maps have one lock, so be brief.  Returns false if it stays taken. */
bool bperf_attr_map_lock(struct bperf_attr_map *map);

/* It need not be locked. */
void bperf_attr_map_unlock(struct bperf_attr_map *map);

#endif /* __BPERF_ATTR_MAP_H */
