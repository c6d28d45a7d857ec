/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cgroups of -G.  A name means its path, so a cgroup that is removed and made again, as at
 * the restart of a service, goes on in the same row.
 */
#ifndef BPFPMU_STAT_CGROUPS_H
#define BPFPMU_STAT_CGROUPS_H

#include "lib/memory.h"

/* A path that is one of those named, or leads to one. */
struct cgroup_node {
	struct cgroup_node *parent, *children, *sibling;
	char *path;
	__u64 name;		/* the hash of its last part */
	int index;		/* among those named, or -1 */
};

struct cgroups {
	const char **names;
	int count;
	bool stale;		/* the news of some cgroup may have been missed */
	int nr_gone;

	/* The rest is private. */
	struct cgroup_node *root;
	void *known;
	__u64 *gone;
};

/* @list has paths in the cgroup v2 tree between commas, or is NULL.  Exits on a bad one. */
struct cgroups find_cgroups(const char *list);

/* Learn the ids of those that exist now.  From then on, the two functions below keep up. */
void scan_cgroups(struct cgroups *cgroups);
void note_new_cgroup(struct cgroups *cgroups, __u64 id, __u64 parent, __u64 name);
void note_cgroup_gone(struct cgroups *cgroups, __u64 id);

/* Those that have gone are kept until all counts in them have been read; the oldest go first. */
bool many_cgroups_are_gone(const struct cgroups *cgroups);
void forget_gone_cgroups(struct cgroups *cgroups, int count);

/* The deepest node that the cgroup @id is, or is under; or NULL. */
const struct cgroup_node *node_of_cgroup(const struct cgroups *cgroups, __u64 id);

#endif /* BPFPMU_STAT_CGROUPS_H */
