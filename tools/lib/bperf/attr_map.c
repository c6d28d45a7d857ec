// SPDX-License-Identifier: GPL-2.0
/* The pinned map through which sessions find each other.  See attr_map.h. */
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <linux/magic.h>

#include <bpf/bpf.h>
#include <perf/bpf_perf.h>

#include "attr_map.h"
#include "key.h"

#define ATTR_MAP_SIZE	16
#define LOCK_FILE	"/run/perf_attr_map.lock"
#define LOCK_WAIT_MS	20000
#define LOCK_RETRY_MS	20

static int fail(struct bperf_attr_map *map, const char *path, const char *what, int error)
{
	snprintf(map->why, sizeof(map->why), "%s %s%s%s", path, what, error ? ": " : "",
		 error ? strerror(error) : "");
	return -1;
}

/* The kernel answers a request for a map's info about programs and links too. */
static bool is_map(int fd)
{
	bool found = false;
	char line[128];
	FILE *file;

	snprintf(line, sizeof(line), "/proc/self/fdinfo/%d", fd);
	file = fopen(line, "re");
	if (!file)
		return false;

	while (!found && fgets(line, sizeof(line), file))
		found = !strncmp(line, "map_type:", strlen("map_type:"));
	fclose(file);
	return found;
}

/* A link counts as itself, and not as what it leads to. */
static bool is_trusted(struct bperf_attr_map *map, const char *path)
{
	struct stat st;

	if (lstat(path, &st))
		fail(map, path, "cannot be examined", errno);
	else if (st.st_uid && st.st_uid != geteuid())
		fail(map, path, "belongs to another user", 0);
	else if (S_ISLNK(st.st_mode))
		fail(map, path, "is a symbolic link", 0);
	else
		return true;
	return false;
}

static int open_pin(struct bperf_attr_map *map, const char *path)
{
	struct bpf_map_info info = {};
	__u32 size = sizeof(info);
	int fd;

	if (!map->path && !is_trusted(map, path))
		return -1;

	fd = bpf_obj_get(path);
	if (fd < 0)
		return fail(map, path, "does not open as a BPF object", errno);

	if (is_map(fd) && !bpf_obj_get_info_by_fd(fd, &info, &size) &&
	    info.type == BPF_MAP_TYPE_HASH && bperf_key_size_is_valid(info.key_size) &&
	    info.value_size == sizeof(struct perf_event_attr_map_entry)) {
		map->key_size = info.key_size;
		return fd;
	}

	close(fd);
	return fail(map, path, info.id ? "is a map of another shape" : "is not a map", 0);
}

static bool exists(const char *path)
{
	struct stat st;

	return !lstat(path, &st);
}

/* Returns false if there is still nothing at @path.  Another session may win. */
static bool create_pin(struct bperf_attr_map *map, const char *path)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_HASH, NULL, map->key_size,
				sizeof(struct perf_event_attr_map_entry), ATTR_MAP_SIZE, NULL);
	bool there = fd >= 0 && (!bpf_obj_pin(fd, path) || errno == EEXIST);

	if (!there)
		fail(map, path, "cannot be created", errno);
	if (fd >= 0)
		close(fd);
	return there;
}

static int open_or_create(struct bperf_attr_map *map, const char *path)
{
	return exists(path) || create_pin(map, path) ? open_pin(map, path) : -1;
}

/*
 * The mounts are gone over twice: to find a map, and then to @create one.  The first
 * time has warned of all that the second meets.
 */
static int open_in_mount(struct bperf_attr_map *map, const char *mount, bool create)
{
	char path[PATH_MAX];
	struct statfs fs;
	int fd;

	/* Another mount can hide a bpffs. */
	if (statfs(mount, &fs) || (unsigned int)fs.f_type != BPF_FS_MAGIC)
		return -1;

	if (!is_trusted(map, mount)) {
		if (!create)
			map->warn(map->why);
		return -1;
	}

	snprintf(path, sizeof(path), "%.4000s/%s", mount, BPF_PERF_DEFAULT_ATTR_MAP_PATH);
	for (int name = 0; name < 2; name++) {
		if (!exists(path) && !(create && create_pin(map, path)))
			break;

		fd = open_pin(map, path);
		if (fd >= 0)
			return fd;
		if (!create)
			map->warn(map->why);
		snprintf(path + strlen(path), sizeof(path) - strlen(path), "_%u", map->key_size);
	}
	return -1;
}

static int open_in_any_mount(struct bperf_attr_map *map, bool create)
{
	char usual[PATH_MAX];
	struct mntent *mount;
	FILE *mounts;
	int fd;

	snprintf(usual, sizeof(usual), "%s/fs/bpf", map->sysfs);
	fd = open_in_mount(map, usual, create);
	mounts = fd < 0 ? setmntent("/proc/self/mounts", "re") : NULL;
	if (!mounts)
		return fd;

	while (fd < 0 && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "bpf") && strcmp(mount->mnt_dir, usual))
			fd = open_in_mount(map, mount->mnt_dir, create);
	}
	endmntent(mounts);
	return fd;
}

int bperf_attr_map_open(struct bperf_attr_map *map)
{
	int fd;

	if (map->path)
		return open_or_create(map, map->path);

	snprintf(map->why, sizeof(map->why), "no bpffs is mounted");
	fd = open_in_any_mount(map, false);
	return fd >= 0 ? fd : open_in_any_mount(map, true);
}

/*
 * Not on the map: that is an anonymous file, and any user can hold the one lock that all of those
 * have.  The lock only keeps two sessions from making a leader each, so it is no harm if a
 * session cannot open it, or has another /run.
 */
bool bperf_attr_map_lock(struct bperf_attr_map *map)
{
	int fd = open(LOCK_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	for (int ms = 0; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB); ms += LOCK_RETRY_MS) {
		/* One wait is enough for all of a session's events. */
		if (errno != EWOULDBLOCK || ms >= LOCK_WAIT_MS || map->gave_up) {
			fail(map, LOCK_FILE, "stays locked; see /proc/locks", 0);
			map->gave_up = true;
			close(fd);
			return false;
		}
		usleep(LOCK_RETRY_MS * 1000);
	}
	map->lock_fd = fd;
	map->locked = fd >= 0;
	return true;
}

void bperf_attr_map_unlock(struct bperf_attr_map *map)
{
	if (map->locked)
		close(map->lock_fd);
	map->locked = false;
}
