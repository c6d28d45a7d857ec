// SPDX-License-Identifier: GPL-2.0
/* Finding the debug files.  See debug_files.h. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/debug_files.h"
#include "lib/text.h"

struct search {
	const char *module;	/* or NULL */
	const char *id;		/* of what is running, in hex; or NULL */
	struct debug_file found;
	struct search *next;
};

static struct search kernel = { .found.passed_over = "" };
static uid_t vmlinux_owner;

static const char *to_hex(const unsigned char *bytes, int count)
{
	char *text = xalloc(count + 1, 2);

	for (int i = 0; i < count; i++)
		sprintf(text + 2 * i, "%02x", bytes[i]);
	return text;
}

/* The build id among the ELF notes that sysfs has at @path, or NULL. */
static const char *running_id(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	unsigned char notes[4096];
	ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	GElf_Nhdr note;

	close(fd);
	for (ssize_t at = 0, id; at + (ssize_t)sizeof(note) <= size;
	     at = id + roundup(note.n_descsz, 4L)) {
		memcpy(&note, notes + at, sizeof(note));
		id = at + sizeof(note) + roundup(note.n_namesz, 4L);
		if (id + note.n_descsz <= size && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof("GNU") && !memcmp(notes + at + sizeof(note), "GNU", 4))
			return note.n_descsz ? to_hex(notes + id, note.n_descsz) : NULL;
	}
	return NULL;
}

static const char *fault_of_owner(const struct stat *status)
{
	uid_t owner = status->st_uid;
	__u64 sudoer = 0;

	if (!parse_number(getenv("SUDO_UID") ?: "", &sudoer))
		sudoer = 0;
	if (owner && owner != geteuid() && owner != sudoer && owner != vmlinux_owner)
		return format_string("it belongs to another user, %u", owner);
	return status->st_mode & 0002 ? "any user can write to it" : NULL;
}

static const char *fault_of_id(const struct search *search, Dwfl_Module *elf, bool named)
{
	const unsigned char *id;
	unsigned long where;
	int length = dwfl_module_build_id(elf, &id, &where);

	if (length <= 0 || !search->id)
		return named ? NULL : "no build id shows that it is the right one";
	if (!strcmp(to_hex(id, length), search->id))
		return NULL;
	return search->module ? "its build id is not that of the loaded module" :
				"its build id is not that of the running kernel";
}

/* Returns what is wrong with the file. */
static const char *take_file(struct search *search, const char *path, bool named)
{
	struct debug_file *found = &search->found;
	struct stat status;
	int fd = open_regular(path, &status);
	unsigned long bias;
	const char *fault;
	Dwfl_Module *elf;

	if (fd < 0)
		return fd == -EINVAL ? "it is not a regular file" : strerror(-fd);

	/* Before any of it is parsed. */
	fault = named ? NULL : fault_of_owner(&status);
	if (fault) {
		close(fd);
		return fault;
	}

	elf = read_elf(fd, path, named);
	if (!elf)
		return "it is not an ELF file";
	fault = fault_of_id(search, elf, named);
	if (fault) {
		close_elf(elf);
		return fault;
	}

	if (named)
		vmlinux_owner = status.st_uid;
	if (!dwfl_module_getdwarf(elf, &bias))
		return "it has no debug information";

	found->path = format_string("%s", path);
	found->built = status.st_mtim;
	found->dwarf = elf;
	return NULL;
}

static bool is_done(const struct search *search)
{
	return search->found.dwarf;
}

static void try_file(struct search *search, const char *path)
{
	const char *fault;

	if (is_done(search) || access(path, F_OK))
		return;

	fault = take_file(search, path, false);
	if (fault)
		search->found.passed_over = format_string("%s%s is passed over: %s.\n",
							  search->found.passed_over, path, fault);
}

static const char * const endings[] = { "", ".debug", ".zst", ".xz", ".gz" };

static void try_endings(struct search *search, const char *stem)
{
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		try_file(search, format_string("%s%s", stem, endings[i]));
}

static void try_build_id(struct search *search)
{
	if (search->id)
		try_endings(search, format_string("/usr/lib/debug/.build-id/%.2s/%s", search->id,
						  search->id + 2));
}

static const char *release(void)
{
	static struct utsname names;

	uname(&names);
	return names.release;
}

struct error *open_vmlinux(const char *path)
{
	static const char * const places[] = {
		"/usr/lib/debug/boot/vmlinux-%s", "/usr/lib/debug/lib/modules/%s/vmlinux",
		"/usr/lib/debug/usr/lib/modules/%s/vmlinux", "/usr/lib/debug/vmlinux-%s",
		"/boot/vmlinux-%s", "/lib/modules/%s/vmlinux", "/lib/modules/%s/build/vmlinux",
		"vmlinux",
	};
	static bool searched;
	const char *fault;

	if (searched)
		return NULL;

	kernel.id = running_id("/sys/kernel/notes");
	fault = path && *path ? take_file(&kernel, path, true) : NULL;
	if (fault)
		return failure("cannot use %s: %s\nName the vmlinux of the running kernel, %s.",
			       path, fault, release());

	searched = true;
	try_build_id(&kernel);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		try_endings(&kernel, format_string(places[i], release()));
	return NULL;
}

const char *vmlinux_path(void)
{
	return kernel.found.path;
}

/* nftw() passes no argument on. */
static struct search *sought;

/* A module's file can have dashes where its name has underscores. */
static int try_entry(const char *path, const struct stat *status __maybe_unused, int type,
		     struct FTW *where)
{
	const char *base = path + where->base, *name = sought->module;

	for (; *name && (*base == *name || (*base == '-' && *name == '_')); name++)
		base++;

	if (!*name && (type == FTW_F || type == FTW_SL) && !strncmp(base, ".ko", 3))
		try_file(sought, path);
	return is_done(sought);
}

static void try_tree(struct search *search, const char *directory)
{
	sought = search;
	if (!is_done(search))
		nftw(directory, try_entry, 16, FTW_PHYS);
}

static void find_module(struct search *search)
{
	static const char * const trees[] = {
		"/usr/lib/debug/lib/modules/%s/", "/usr/lib/debug/usr/lib/modules/%s/",
		"/lib/modules/%s/",
	};
	const char *build = dirname(format_string("%s", kernel.found.path ?: "."));

	search->id = running_id(format_string("/sys/module/%s/notes/.note.gnu.build-id",
					      search->module));
	try_endings(search, format_string("%s.ko", search->module));
	if (getenv("BPFPMU_MODULES"))
		try_tree(search, getenv("BPFPMU_MODULES"));
	try_build_id(search);
	for (size_t i = 0; i < ARRAY_SIZE(trees); i++)
		try_tree(search, format_string(trees[i], release()));

	/* A build tree has its modules beside its vmlinux. */
	if (!access(format_string("%s/modules.order", build), F_OK))
		try_tree(search, format_string("%s/", build));
}

const struct debug_file *debug_file_of(const char *module)
{
	struct search *search;

	if (!module)
		return &kernel.found;

	for (search = kernel.next; search; search = search->next) {
		if (!strcmp(search->module, module))
			return &search->found;
	}

	search = xalloc(1, sizeof(*search));
	*search = (struct search){ .module = module, .found.passed_over = "", .next = kernel.next };
	kernel.next = search;
	find_module(search);
	return &search->found;
}
