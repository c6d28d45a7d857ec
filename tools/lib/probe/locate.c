// SPDX-License-Identifier: GPL-2.0
/*
 * Which files a path means.  See plan.h.
 *
 * A uprobe is on an inode.  A process in a container has another inode under the same path,
 * and one that has outlived an upgrade has an inode that no path leads to any more.  So
 * each file is opened once, and from then on known only by its descriptor.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/openat2.h>

#include "plan.h"

/* perf builds with a list of system calls that has only those it uses. */
#ifndef __NR_openat2
#define __NR_openat2	437
#endif

#define DELETED	" (deleted)\n"

struct locator {
	struct probe_plan *plan;
	const char *name;
	struct probe_files *files;
	const char *err;
};

/* Returns the rest of @path if it starts with /proc/PID/root, which goes in @root. */
static const char *split_root(const char *path, const char **root)
{
	int length = 0;

	if (sscanf(path, "/proc/%*d/root%n", &length) < 0 || !length || path[length] != '/')
		length = 0;
	*root = probe_format("%.*s", length, path);
	return path + length;
}

/* Not for reading, so that a device or a FIFO is none the wiser. */
static int open_in_root(const char *root, const char *path)
{
	/* An absolute symbolic link would otherwise lead back to our own root. */
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int directory, fd;

	if (!*root)
		return open(path, how.flags);

	directory = open(root, how.flags);
	if (directory < 0)
		return -1;
	fd = syscall(__NR_openat2, directory, path, &how, sizeof(how));
	close(directory);
	return fd;
}

/* As /proc/PID/maps spells it, or NULL. */
static char *name_of(int fd)
{
	char name[PATH_MAX];
	int length = readlink(probe_format("/proc/self/fd/%d", fd), name, sizeof(name));

	return length < 0 ? NULL : probe_format("%.*s", length, name);
}

/* The same for a path, even if only its directory is left. */
static const char *canonical_name(const char *root, const char *path)
{
	int fd = open_in_root(root, path);
	const char *name;

	if (fd >= 0) {
		name = name_of(fd);
	} else {
		fd = open_in_root(root, dirname(probe_format("%s", path)));
		name = name_of(fd);
		if (name)
			name = probe_format("%s/%s", strcmp(name, "/") ? name : "",
					    basename(probe_format("%s", path)));
	}
	close(fd);
	return name ?: path;
}

/* Not by device: overlayfs gives one inode another in each container, and probes it once. */
bool probe_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       !memcmp(&a->st_mtim, &b->st_mtim, sizeof(a->st_mtim));
}

static struct probe_file *read_file(struct locator *locator, int handle, const char *root)
{
	struct probe_file *file = probe_alloc(1, sizeof(*file));
	struct probe_image *image = &file->image;
	const char *fault = "is not an ELF file\nName a program or a library.";

	file->name = locator->name;
	image->root = root;
	image->path = name_of(handle) ?: locator->name;
	fstat(handle, &image->status);
	if (S_ISREG(image->status.st_mode)) {
		image->fd = open(probe_format("/proc/self/fd/%d", handle), O_RDONLY | O_CLOEXEC);
		fault = image->fd < 0 ? probe_format("cannot be read: %m\nRun this as root.") :
					probe_image__read(image);
	}

	if (fault)
		locator->err = probe_format("%s %s", locator->name, fault);
	else
		*probe_append(&locator->plan->files) = file;
	return fault ? NULL : file;
}

/* Takes the descriptor @handle.  Returns NULL if the file is no use. */
static struct probe_file *add_file(struct locator *locator, int handle, const char *root)
{
	const struct probe_files *known = &locator->plan->files;
	struct probe_file *file = NULL;
	struct stat status;

	fstat(handle, &status);
	for (size_t i = 0; i < known->count && !file; i++) {
		if (probe_is_same_file(&known->at[i]->image.status, &status))
			file = known->at[i];
	}
	file = file ?: read_file(locator, handle, root);
	close(handle);

	for (size_t i = 0; i < locator->files->count; i++) {
		if (locator->files->at[i] == file)
			return file;
	}
	if (file)
		*probe_append(locator->files) = file;
	return file;
}

/* Add what @process maps under @name, or under a name that it has lost.  Is there any? */
static bool add_mapped(struct locator *locator, const char *process, const char *name,
		       bool only_deleted)
{
	FILE *maps = fopen(probe_format("%s/maps", process), "re");
	size_t length = strlen(name), size = 0;
	bool found = false;
	char *line = NULL;

	while (maps && !locator->err && getline(&line, &size, maps) > 0) {
		const char *path = strchr(line, '/');
		unsigned long from, to;
		char modes[5];
		int handle;

		if (!path || strncmp(path, name, length) ||
		    (strcmp(path + length, DELETED) && (only_deleted || path[length] != '\n')) ||
		    sscanf(line, "%lx-%lx %4s", &from, &to, modes) != 3 || modes[2] != 'x')
			continue;

		handle = open_in_root("", probe_format("%s/map_files/%lx-%lx", process, from, to));
		if (handle >= 0)
			add_file(locator, handle, probe_format("%s/root", process));
		found = true;
	}
	if (maps)
		fclose(maps);
	free(line);
	return found;
}

static void add_running(struct locator *locator, const char *root, const char *path)
{
	const struct probe_plan *plan = locator->plan;
	const char *ours = canonical_name(root, path);
	bool found = false;
	glob_t all;

	for (int i = 0; i < plan->nr_pids; i++) {
		const char *process = probe_format("/proc/%d", plan->pids[i]);
		const char *theirs = path[0] == '/' ?
			canonical_name(probe_format("%s/root", process), path) : ours;

		found |= add_mapped(locator, process, ours, false) ||
			 add_mapped(locator, process, theirs, false);
	}
	if (plan->nr_pids && !found && locator->files->count)
		plan->notice(probe_format("process %d has not loaded %s, so far\n%s", plan->pids[0],
					  locator->name, "/proc/PID/maps lists what it has."));

	if (plan->all_processes && !glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &all)) {
		for (size_t i = 0; i < all.gl_pathc; i++)
			add_mapped(locator, all.gl_pathv[i], ours, true);
		globfree(&all);
	}
}

const char *probe_locate(struct probe_plan *plan, const char *name, struct probe_files *files)
{
	struct locator locator = { .plan = plan, .name = name, .files = files };
	const char *root, *path = split_root(name, &root), *program = probe_program_of(name);
	int handle = open_in_root(root, path), error = errno;
	struct probe_file *file;

	if (program) {
		plan->notice(probe_format("%s is a debug file, so its program %s is probed", name,
					  program));
		close(handle);
		path = split_root(program, &root);
		handle = open_in_root(root, path);
	}

	file = handle < 0 ? NULL : add_file(&locator, handle, root);
	if (file && !program && file->name == name)
		file->at_name = true;
	if (!locator.err)
		add_running(&locator, root, path);

	if (!locator.err && !files->count)
		return probe_format("cannot open %s: %s", name, strerror(error));
	return locator.err;
}

bool probe_is_at_name(const struct probe_file *file)
{
	const char *root, *path = split_root(file->name, &root);
	int handle = open_in_root(root, path);
	struct stat status;
	/* If nothing is there, no process can have started from another file. */
	bool same = fstat(handle, &status) || status.st_ino == file->image.status.st_ino;

	close(handle);
	return same;
}
