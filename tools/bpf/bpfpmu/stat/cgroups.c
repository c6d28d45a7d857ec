// SPDX-License-Identifier: GPL-2.0
/* The cgroups of -G.  See cgroups.h. */
#include <errno.h>
#include <ftw.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <linux/magic.h>

#include "cli/messages.h"
#include "lib/files.h"
#include "stat/cgroups.h"
#include "stat/ledger.h"

#define V1_REMEDY	"perf stat -G counts the cgroups of v1's perf_event hierarchy."

#define MANY_GONE	1024

/* A cgroup's id is the number of its directory's inode. */
struct known_cgroup {
	__u64 id;
	struct cgroup_node *node;
	bool is_the_node;	/* and not only under it */
};

static char *path_of(const char *root, const char *name)
{
	size_t length = strlen(root);
	bool whole = !strncmp(name, root, length) && (!name[length] || name[length] == '/');
	char *path = realpath(whole ? name : format_string("%s/%s", root, name), NULL);
	struct statfs fs;
	struct stat st;

	if (!path && !statfs(name, &fs) && fs.f_type == CGROUP_SUPER_MAGIC)
		die(failure("'%s' is of cgroup v1, and -G needs v2\n"
			    "Give the path of a directory under %s.\n" V1_REMEDY, name, root));
	if (!path || stat(path, &st) || statfs(path, &fs))
		die(failure("there is no cgroup '%s': %s\nGive the path of a directory under %s.",
			    name, strerror(errno), root));
	if (!S_ISDIR(st.st_mode) || fs.f_type != CGROUP2_SUPER_MAGIC)
		die(failure("'%s' is not a cgroup\nGive the path of a directory under %s.",
			    name, root));

	if (strncmp(path, root, length) || (path[length] && path[length] != '/'))
		die(failure("'%s' leads out of %s\nGive the path of a directory under it.", name,
			    root));
	return path;
}

static struct cgroup_node *child_named(const struct cgroup_node *node, __u64 name)
{
	struct cgroup_node *child = node->children;

	while (child && child->name != name)
		child = child->sibling;
	return child;
}

static struct cgroup_node *new_node(struct cgroup_node *parent, char *path, __u64 name)
{
	struct cgroup_node *node = xalloc(1, sizeof(*node));

	*node = (struct cgroup_node){ .parent = parent, .path = path, .name = name, .index = -1 };
	if (parent) {
		node->sibling = parent->children;
		parent->children = node;
	}
	return node;
}

static struct cgroup_node *node_for(struct cgroup_node *node, const char *path)
{
	for (const char *at = path + strlen(node->path); *at;) {
		__u64 name = EMPTY_HASH;

		while (*++at && *at != '/')
			name = hash_byte(name, *at);
		node = child_named(node, name) ?:
		       new_node(node, format_string("%.*s", (int)(at - path), path), name);
	}
	return node;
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
		struct cgroup_node *node;

		if (!*name)
			die_usage("there is an empty cgroup in '%s'\nThe root is /.", list);

		cgroups.root = cgroups.root ?: new_node(NULL, format_string("%s", root), 0);
		node = node_for(cgroups.root, path_of(root, name));
		if (node->index >= 0)
			die_usage("the cgroup '%s' is given twice\n"
				  "Each cgroup gets all of the events.", name);

		node->index = cgroups.count;
		cgroups.names = grow(cgroups.names, cgroups.count, sizeof(*cgroups.names));
		cgroups.names[cgroups.count++] = name;
	}
	return cgroups;
}

static struct known_cgroup *find(const struct cgroups *cgroups, __u64 id)
{
	struct known_cgroup **found = tfind(&id, &cgroups->known, compare_u64);

	return found ? *found : NULL;
}

static void learn(struct cgroups *cgroups, struct known_cgroup news)
{
	struct known_cgroup *known = find(cgroups, news.id) ?: xalloc(1, sizeof(*known));

	*known = news;
	allocated(tsearch(known, &cgroups->known, compare_u64));
}

/* nftw() passes no argument on. */
static struct cgroups *scanned;
static struct cgroup_node *scanned_node;

static int learn_entry(const char *path __maybe_unused, const struct stat *status, int type,
		       struct FTW *where)
{
	if (type == FTW_D && where->level)
		learn(scanned, (struct known_cgroup){ status->st_ino, scanned_node, false });
	return 0;
}

static void scan(struct cgroups *cgroups, struct cgroup_node *node, bool under_a_named_one)
{
	struct stat status;

	if (stat(node->path, &status))
		return;

	scanned = cgroups;
	scanned_node = node;
	under_a_named_one |= node->index >= 0;
	if (under_a_named_one)
		nftw(node->path, learn_entry, 16, FTW_PHYS | FTW_MOUNT);
	learn(cgroups, (struct known_cgroup){ status.st_ino, node, true });
	for (struct cgroup_node *child = node->children; child; child = child->sibling)
		scan(cgroups, child, under_a_named_one);
}

void scan_cgroups(struct cgroups *cgroups)
{
	if (cgroups->root)
		scan(cgroups, cgroups->root, false);
	cgroups->stale = false;
}

void note_new_cgroup(struct cgroups *cgroups, __u64 id, __u64 parent_id, __u64 name)
{
	const struct known_cgroup *parent = find(cgroups, parent_id);
	struct cgroup_node *node = parent && parent->is_the_node ? child_named(parent->node, name) :
								   NULL;

	if (parent)
		learn(cgroups, (struct known_cgroup){ id, node ?: parent->node, node });
}

void note_cgroup_gone(struct cgroups *cgroups, __u64 id)
{
	if (!find(cgroups, id))
		return;

	cgroups->gone = grow(cgroups->gone, cgroups->nr_gone, sizeof(id));
	cgroups->gone[cgroups->nr_gone++] = id;
}

bool many_cgroups_are_gone(const struct cgroups *cgroups)
{
	return cgroups->nr_gone > MANY_GONE;
}

void forget_gone_cgroups(struct cgroups *cgroups, int count)
{
	for (int i = 0; i < count; i++) {
		struct known_cgroup *known = find(cgroups, cgroups->gone[i]);

		if (known)
			tdelete(known, &cgroups->known, compare_u64);
		free(known);
	}
	cgroups->nr_gone -= count;
	if (count)
		memmove(cgroups->gone, cgroups->gone + count, cgroups->nr_gone * sizeof(__u64));
}

const struct cgroup_node *node_of_cgroup(const struct cgroups *cgroups, __u64 id)
{
	const struct known_cgroup *known = find(cgroups, id);

	return known ? known->node : NULL;
}
