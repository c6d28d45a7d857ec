// SPDX-License-Identifier: GPL-2.0
/* Finding the debug files.  See debug_files.h. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/debug_files.h"

struct debug_file {
	const char *name;	/* the module's, or NULL */
	const char *path;
	Dwfl_Module *module;	/* NULL if none was found */
	struct debug_file *next;
};

static struct debug_file kernel;

Dwfl_Module *open_elf(const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl *dwfl = dwfl_begin(&callbacks);
	Dwfl_Module *module;

	/* Looking a function up must not start a download. */
	setenv("DEBUGINFOD_URLS", "", 1);
	module = dwfl ? dwfl_report_offline(dwfl, path, path, -1) : NULL;
	return module && !dwfl_report_end(dwfl, NULL, NULL) ? module : NULL;
}

/* Is the file's build id among the notes at @path?  With no id, there is no telling. */
static bool matches_notes(Dwfl_Module *module, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), length;
	const unsigned char *id;
	char notes[4096];
	unsigned long where;
	ssize_t size;

	size = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	close(fd);
	length = dwfl_module_build_id(module, &id, &where);
	return size <= 0 || length <= 0 || memmem(notes, size, id, length);
}

/* Returns what is wrong with the file, or NULL having taken it. */
static const char *try_file(struct debug_file *file, const char *path)
{
	const char *notes = "/sys/kernel/notes";
	Dwfl_Module *module;
	unsigned long bias;

	if (access(path, R_OK))
		return strerror(errno);
	if (file->name)
		notes = format_string("/sys/module/%s/notes/.note.gnu.build-id", file->name);

	module = open_elf(path);
	if (!module)
		return "it is not an ELF file";
	if (!matches_notes(module, notes))
		return "its build id is not that of the running kernel";
	if (!dwfl_module_getdwarf(module, &bias))
		return "it has no debug information";

	file->path = format_string("%s", path);
	file->module = module;
	return NULL;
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
		"/boot/vmlinux-%s", "/lib/modules/%s/build/vmlinux", "vmlinux",
	};
	const char *fault = path && *path && !kernel.module ? try_file(&kernel, path) : NULL;

	if (fault)
		return failure("cannot use %s: %s\nName the vmlinux of the running kernel, %s.",
			       path, fault, release());

	for (size_t i = 0; i < ARRAY_SIZE(places) && !kernel.module; i++)
		try_file(&kernel, format_string(places[i], release()));
	return NULL;
}

const char *vmlinux_path(void)
{
	return kernel.path;
}

const char *vmlinux_directory(void)
{
	return dirname(format_string("%s", kernel.path ?: "."));
}

static struct debug_file *sought;

/* A module's file can have dashes where its name has underscores. */
static int try_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	const char *base = path + where->base, *name = sought->name;

	for (; *name && (*base == *name || (*base == '-' && *name == '_')); name++)
		base++;

	return !*name && type == FTW_F && status->st_size && !strncmp(base, ".ko", 3) &&
	       !try_file(sought, path);
}

static struct debug_file *module_file(const char *name)
{
	static struct debug_file *files;

	for (sought = files; sought; sought = sought->next) {
		if (!strcmp(sought->name, name))
			return sought;
	}

	sought = xalloc(1, sizeof(*sought));
	*sought = (struct debug_file){ .name = name, .next = files };
	files = sought;

	if (try_file(sought, format_string("%s.ko", name)))
		nftw(format_string("/usr/lib/debug/lib/modules/%s", release()), try_entry, 16,
		     FTW_PHYS);
	if (!sought->module)
		nftw(format_string("/lib/modules/%s/", release()), try_entry, 16, FTW_PHYS);
	/* A build tree has its modules beside its vmlinux. */
	if (!sought->module &&
	    !access(format_string("%s/modules.order", vmlinux_directory()), F_OK))
		nftw(vmlinux_directory(), try_entry, 16, FTW_PHYS);
	if (!sought->module)
		notice("no source lines for the module %s\n"
		       "Install its debug package, or run this where %s.ko is.", name, name);
	return sought;
}

Dwfl_Module *debug_file_of(const char *module)
{
	return module ? module_file(module)->module : kernel.module;
}
