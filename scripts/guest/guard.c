// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into QEMU, so that a guest can remove only the files that it has made.
 *
 * A guest feels like a machine to throw away, but its current directory is the user's
 * own.  9p has nothing between read-only and everything, and the guest is root, so the
 * rule is kept here: around the calls with which QEMU's 9p server changes a directory.
 * A call that went unseen would make a file that cannot be removed, never the reverse.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The time of birth tells a file from an earlier one that had its number. */
struct identity {
	__u64 device, inode, born_sec, born_nsec;
};

/* A tree of the identities that the guest has made.  The server has many threads. */
static void *made;
static pthread_mutex_t made_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct identity));
}

static bool identify(int dir, const char *name, struct identity *id)
{
	struct statx st;

	if (statx(dir, name, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &st))
		return false;
	id->device = (__u64)st.stx_dev_major << 32 | st.stx_dev_minor;
	id->inode = st.stx_ino;
	id->born_sec = st.stx_btime.tv_sec;
	id->born_nsec = st.stx_btime.tv_nsec;
	return true;
}

/* Note the file that a call has made, if it succeeded, and pass on its result. */
static int note(int result, int dir, const char *name)
{
	struct identity *id;

	if (result < 0)
		return result;

	id = malloc(sizeof(*id));
	pthread_mutex_lock(&made_lock);
	if (id && identify(dir, name, id) && !tfind(id, &made, compare))
		tsearch(id, &made, compare);
	else
		free(id);
	pthread_mutex_unlock(&made_lock);
	return result;
}

static void forget(int dir, const char *name)
{
	struct identity id;

	pthread_mutex_lock(&made_lock);
	if (identify(dir, name, &id))
		tdelete(&id, &made, compare);
	pthread_mutex_unlock(&made_lock);
}

static bool is_users(int dir, const char *name)
{
	struct identity id;
	bool users;

	pthread_mutex_lock(&made_lock);
	users = identify(dir, name, &id) && !tfind(&id, &made, compare);
	pthread_mutex_unlock(&made_lock);
	return users;
}

/* "perf record" keeps the recording before the last as FILE.old, and fails if it cannot. */
static bool is_perfs_backup(int dir, const char *name)
{
	const char *suffix = strrchr(name, '.');
	char magic[8] = {};
	bool found;
	int fd;

	if (!suffix || strcmp(suffix, ".old"))
		return false;
	fd = openat64(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return false;
	found = read(fd, magic, sizeof(magic)) > 0 && !memcmp(magic, "PERFILE2", sizeof(magic));
	close(fd);
	return found;
}

/* The guest sees only EPERM, so say why, once. */
static int refuse(const char *name)
{
	static bool said;

	if (!__atomic_test_and_set(&said, __ATOMIC_RELAXED))
		fprintf(stderr, "==> Kept %s: a guest removes only files that it made, unless %s\n",
			name, "GUEST_RM=1");
	errno = EPERM;
	return -1;
}

int unlinkat(int dir, const char *name, int flags)
{
	if (is_users(dir, name) && !is_perfs_backup(dir, name))
		return refuse(name);
	return syscall(SYS_unlinkat, dir, name, flags);
}

/* A new file in place of the user's is how many programs write one.  It is the user's too. */
int renameat(int from_dir, const char *from, int to_dir, const char *to)
{
	if (is_users(to_dir, to)) {
		if (is_users(from_dir, from))
			return refuse(to);
		forget(from_dir, from);
	}
	return syscall(SYS_renameat2, from_dir, from, to_dir, to, 0);
}

int openat64(int dir, const char *name, int flags, ...)
{
	mode_t mode;
	va_list args;
	int fd;

	if (!(flags & O_CREAT))
		return syscall(SYS_openat, dir, name, flags, 0);

	va_start(args, flags);
	mode = va_arg(args, mode_t);
	va_end(args);

	fd = note(syscall(SYS_openat, dir, name, flags | O_EXCL, mode), dir, name);
	if (fd >= 0 || errno != EEXIST)
		return fd;
	return syscall(SYS_openat, dir, name, flags, mode);
}

int mkdirat(int dir, const char *name, mode_t mode)
{
	return note(syscall(SYS_mkdirat, dir, name, mode), dir, name);
}

int mknodat(int dir, const char *name, mode_t mode, dev_t device)
{
	return note(syscall(SYS_mknodat, dir, name, mode, device), dir, name);
}

int symlinkat(const char *target, int dir, const char *name)
{
	return note(syscall(SYS_symlinkat, target, dir, name), dir, name);
}
