// SPDX-License-Identifier: GPL-2.0
/*
 * A process and its descendants.  See family.h.
 *
 * A command shares our process group, so that it keeps the terminal, and so only
 * /proc tells which processes are its own.  Each is held by its directory there, which
 * cannot come to mean another process, even if /proc is that of another namespace.
 */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/family.h"

#define POLL_MS		20
#define SKIP_5		" %*s %*s %*s %*s %*s "

struct family {
	struct member {
		int pid;	/* as /proc has it */
		int dir;
	} *members;
	int count;
};

/* Returns 0 if the process has ended, or has no parent in /proc. */
static int parent_of(int dir)
{
	int fd = openat(dir, "stat", O_RDONLY | O_CLOEXEC), parent, threads;
	char text[512] = "", state, *rest;

	if (fd < 0)
		return 0;
	/* The name before it can have any characters. */
	rest = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;
	close(fd);
	if (!rest || sscanf(rest, ") %c %d" SKIP_5 SKIP_5 SKIP_5 "%d", &state, &parent,
			    &threads) != 3)
		return 0;

	/* The first thread is a zombie from its own exit on. */
	return state == 'Z' && threads == 1 ? 0 : parent;
}

static bool is_member(const struct family *family, int pid)
{
	for (int i = 0; i < family->count; i++) {
		if (family->members[i].pid == pid)
			return true;
	}
	return false;
}

static int open_process(int pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void add_member(struct family *family, int pid, int dir)
{
	family->members = grow(family->members, family->count, sizeof(*family->members));
	family->members[family->count++] = (struct member){ pid, dir };
}

/* Returns whether it has found any. */
static bool add_children(struct family *family)
{
	DIR *proc = opendir("/proc");
	int before = family->count;
	const struct dirent *entry;

	while (proc && (entry = readdir(proc))) {
		int pid = atoi(entry->d_name);
		int dir = pid && !is_member(family, pid) ? open_process(pid) : -1;

		if (dir >= 0 && is_member(family, parent_of(dir)))
			add_member(family, pid, dir);
		else if (dir >= 0)
			close(dir);
	}
	if (proc)
		closedir(proc);
	return family->count > before;
}

static int pid_in_proc(int pidfd)
{
	char *path = format_string("/proc/self/fdinfo/%d", pidfd), line[64];
	FILE *file = fopen(path, "re");
	int pid = 0;

	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "Pid:", 4))
			pid = atoi(line + 4);
	}
	if (file)
		fclose(file);
	free(path);
	return pid;
}

static struct family family_of(int pidfd)
{
	struct family family = {};
	int pid = pid_in_proc(pidfd);

	if (pid > 0)
		add_member(&family, pid, open_process(pid));
	return family;
}

static void send_signal(int process, int signal)
{
	syscall(SYS_pidfd_send_signal, process, signal, NULL, 0);
}

/* All are found first, as a process that ends gives its children away. */
static void signal_all(struct family *family, int pidfd, int signal)
{
	/* Once the ids have wrapped around, a child can come before its parent. */
	for (int pass = 0; pass < 16 && add_children(family);)
		pass++;

	send_signal(pidfd, signal);
	for (int i = 1; i < family->count; i++)
		send_signal(family->members[i].dir, signal);
}

/* Those that have ended lose their ids, which may be given to strangers. */
static bool any_alive(struct family *family)
{
	bool alive = false;

	for (int i = 0; i < family->count; i++) {
		if (parent_of(family->members[i].dir))
			alive = true;
		else
			family->members[i].pid = -1;
	}
	return alive;
}

static void free_family(struct family *family)
{
	while (family->count)
		close(family->members[--family->count].dir);
	free(family->members);
}

void signal_family(int pidfd, int signal)
{
	struct family family = family_of(pidfd);

	signal_all(&family, pidfd, signal);
	free_family(&family);
}

static void wait_for_end(struct family *family, int ms)
{
	for (; ms > 0 && any_alive(family); ms -= POLL_MS)
		usleep(POLL_MS * 1000);
}

void end_family(int pidfd, int grace_ms)
{
	struct family family = family_of(pidfd);

	signal_all(&family, pidfd, SIGTERM);
	/* A process that is stopped would not see it. */
	for (int i = 0; i < family.count; i++)
		send_signal(family.members[i].dir, SIGCONT);
	wait_for_end(&family, grace_ms);

	if (any_alive(&family)) {
		signal_all(&family, pidfd, SIGKILL);
		wait_for_end(&family, grace_ms);
	}
	free_family(&family);
}
