// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into QEMU, so that the user's files are root's in the guest.
 *
 * A guest's commands run as root, but what they write belongs to the user who started QEMU.  perf
 * would refuse to read the recording that it has just made, and git would refuse the repository.
 * These are the two calls with which QEMU's 9p server looks at a file.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int give_to_root(int result, struct stat64 *st)
{
	if (!result && st->st_uid == geteuid())
		st->st_uid = 0;
	return result;
}

int fstatat64(int dir, const char *name, struct stat64 *st, int flags)
{
	return give_to_root(syscall(SYS_newfstatat, dir, name, st, flags), st);
}

int fstat64(int fd, struct stat64 *st)
{
	return give_to_root(syscall(SYS_fstat, fd, st), st);
}
