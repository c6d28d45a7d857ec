// SPDX-License-Identifier: GPL-2.0
/* The cgroups of -G.  See cgroups.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <linux/magic.h>

#include "cli/messages.h"
#include "lib/files.h"
#include "stat/cgroups.h"
#include "stat/stat.h"

#define V1_REMEDY	"perf stat -G counts the cgroups of v1's perf_event hierarchy."

/* A cgroup's id is the number of its directory's inode. */
static __u64 cgroup_id(const char *root, const char *name)
{
	size_t length = strlen(root);
	bool whole = !strncmp(name, root, length) && (!name[length] || name[length] == '/');
	char *path = realpath(whole ? name : format_string("%s/%s", root, name), NULL);
	struct statfs fs;
	struct stat st;
	int depth = 0;

	if (!path && !statfs(name, &fs) && fs.f_type == CGROUP_SUPER_MAGIC)
		die(failure("'%s' is of cgroup v1, and -G needs v2\n"
			    "Give the path of a directory under %s.\n" V1_REMEDY, name, root));
	if (!path || stat(path, &st) || statfs(path, &fs))
		die(failure("there is no cgroup '%s': %s\nGive the path of a directory under %s.",
			    name, strerror(errno), root));
	if (!S_ISDIR(st.st_mode) || fs.f_type != CGROUP2_SUPER_MAGIC)
		die(failure("'%s' is not a cgroup\nGive the path of a directory under %s.",
			    name, root));

	for (size_t i = length; i < strlen(path); i++)
		depth += path[i] == '/';
	if (depth > STAT_MAX_CGROUP_DEPTH)
		die(failure("the cgroup '%s' is deeper than the limit of %d\nName one above it.",
			    name, STAT_MAX_CGROUP_DEPTH));
	return st.st_ino;
}

struct cgroups find_cgroups(const char *list)
{
	char *rest = list ? format_string("%s", list) : NULL;
	struct cgroups cgroups = {};
	char root[PATH_MAX];

	/* libapi gives the v2 tree when no v1 tree has a controller of that name. */
	if (list && cgroupfs_find_mountpoint(root, sizeof(root), "cgroup2"))
		die(failure("-G needs cgroup v2, which is not mounted\n" V1_REMEDY "\n"
			    "For v2, beside any v1: mkdir /run/cgroup2 && %s",
			    "mount -t cgroup2 none /run/cgroup2"));

	while (rest) {
		const char *name = strsep(&rest, ",");
		__u64 id;

		if (!*name)
			die_usage("there is an empty cgroup in '%s'\nThe root is /.", list);

		id = cgroup_id(root, name);
		for (int i = 0; i < cgroups.count; i++) {
			if (cgroups.ids[i] == id)
				die_usage("the cgroup '%s' is given twice\n"
					  "Each cgroup gets all of the events.", name);
		}
		cgroups.names = grow(cgroups.names, cgroups.count, sizeof(*cgroups.names));
		cgroups.ids = grow(cgroups.ids, cgroups.count, sizeof(*cgroups.ids));
		cgroups.names[cgroups.count] = name;
		cgroups.ids[cgroups.count++] = id;
	}
	return cgroups;
}
