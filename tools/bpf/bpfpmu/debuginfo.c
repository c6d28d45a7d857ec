// SPDX-License-Identifier: GPL-2.0
/*
 * Debug files.  See debuginfo.h.
 *
 * Each file is opened apart, at whatever address libdwfl likes.  A running
 * address gets there through /proc/kallsyms, which takes care of KASLR: by one
 * shift for the kernel, and by the function's name for a module.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "debuginfo.h"
#include "elfutils.inc"
#include "kernel.h"
#include "options.h"

struct debug_file {
	const char *name;	/* the module's, or NULL */
	const char *path;
	dwfl_module_t *module;	/* NULL if none was found */
	struct debug_file *next;
};

static dwfl_module_t *open_elf(const char *path)
{
	static const dwfl_callbacks_t callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	dwfl_t *dwfl = dwfl_begin(&callbacks);
	dwfl_module_t *module;

	/* Looking a function up must not start a download. */
	setenv("DEBUGINFOD_URLS", "", 1);
	module = dwfl ? dwfl_report_offline(dwfl, path, path, -1) : NULL;
	return module && !dwfl_report_end(dwfl, NULL, NULL) ? module : NULL;
}

/* Is the file's build id among the notes at @path?  With no id, there is no telling. */
static bool matches_notes(dwfl_module_t *module, const char *path)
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
	dwfl_module_t *module;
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

static struct debug_file *kernel_file(void)
{
	static const char * const places[] = {
		"/usr/lib/debug/boot/vmlinux-%s", "/usr/lib/debug/lib/modules/%s/vmlinux",
		"/boot/vmlinux-%s", "/lib/modules/%s/build/vmlinux", "vmlinux",
	};
	static struct debug_file file;
	static bool searched;
	const char *path = options.vmlinux ?: getenv("BPFPMU_VMLINUX"), *fault;

	if (searched)
		return &file;
	searched = true;

	if (path && *path) {
		fault = try_file(&file, path);
		if (fault)
			die("cannot use %s: %s\nName the vmlinux of the running kernel, %s.",
			    path, fault, release());
	}
	for (int i = 0; i < COUNT_OF(places) && !file.module; i++)
		try_file(&file, format_string(places[i], release()));
	return &file;
}

const char *find_vmlinux(void)
{
	return kernel_file()->path;
}

static const char *vmlinux_directory(void)
{
	return dirname(format_string("%s", find_vmlinux() ?: "."));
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

/* 0 if the file has no such symbol. */
static unsigned long symbol_in(dwfl_module_t *module, const char *name)
{
	/* The global ones come last. */
	for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--) {
		unsigned long address;
		gelf_sym_t sym;
		const char *found = dwfl_module_getsym_info(module, i, &sym, &address, NULL, NULL,
							    NULL);

		if (found && !strcmp(found, name))
			return address;
	}
	return 0;
}

/* The file that has @address, which becomes an address in that file; or NULL. */
static dwfl_module_t *translate(__u64 *address)
{
	static const struct ksym *last;
	static __u64 kernel_shift, last_shift;
	static bool shift_known;
	const struct ksym *sym = ksym_at(*address);
	dwfl_module_t *module;

	if (!sym || ksym_is_generated(sym))
		return NULL;

	module = (sym->module ? module_file(sym->module) : kernel_file())->module;
	if (!module)
		return NULL;

	if (sym->module && sym != last) {
		last = sym;
		last_shift = symbol_in(module, sym->name) - sym->start;
	} else if (!sym->module && !shift_known) {
		shift_known = true;
		kernel_shift = symbol_in(module, "schedule") - ksym_named("schedule", NULL)->start;
	}
	*address += sym->module ? last_shift : kernel_shift;
	return module;
}

static const char *file_at(dwfl_module_t *module, unsigned long address, int *line)
{
	dwfl_line_t *found = dwfl_module_getsrc(module, address);

	return found ? dwfl_lineinfo(found, NULL, line, NULL, NULL, NULL) : NULL;
}

/* The kernel's tree is wherever init/main.c was. */
static const char *shorten(const char *path)
{
	static const char *root;
	dwfl_module_t *kernel = kernel_file()->module;
	const char *main_c, *end;

	if (!root) {
		main_c = kernel ? file_at(kernel, symbol_in(kernel, "start_kernel"), NULL) : NULL;
		end = main_c ? strstr(main_c, "init/main.c") : NULL;
		root = format_string("%.*s", end ? (int)(end - main_c) : 0, main_c ?: "");
	}

	if (!strncmp(path, root, strlen(root)))
		path += strlen(root);
	while (!strncmp(path, "./", 2))
		path += 2;
	return path;
}

static const char *function_name(dwarf_die_t *die)
{
	dwarf_attribute_t attr;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attr)) ?: "?";
}

static unsigned long attribute(dwarf_die_t *die, unsigned int name)
{
	dwarf_attribute_t attr;
	unsigned long value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attr), &value);
	return value;
}

/* Add the functions under @parent that hold @pc, innermost first. */
static void add_frames(struct place *place, dwarf_die_t *parent, unsigned long pc,
		       dwarf_files_t *files)
{
	dwarf_die_t die;
	int more, tag;

	for (more = dwarf_child(parent, &die); !more; more = dwarf_siblingof(&die, &die)) {
		tag = dwarf_tag(&die);
		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
		     tag == DW_TAG_lexical_block) && dwarf_haspc(&die, pc) > 0)
			break;
	}
	if (more)
		return;

	add_frames(place, &die, pc, files);
	if (tag == DW_TAG_lexical_block)
		return;

	place->frames[place->depth - 1].function = function_name(&die);
	if (tag == DW_TAG_subprogram)
		return;

	/* With no room left, the last frame gives way to its caller. */
	place->depth += place->depth < MAX_INLINED;
	place->frames[place->depth - 1].line = attribute(&die, DW_AT_call_line);
	place->frames[place->depth - 1].file =
		shorten(dwarf_filesrc(files, attribute(&die, DW_AT_call_file), NULL, NULL) ?: "?");
}

struct place locate(__u64 address)
{
	const struct ksym *sym = ksym_at(address);
	dwfl_module_t *module = translate(&address);
	struct place place = {};
	dwarf_files_t *files;
	unsigned long bias;
	dwarf_die_t *unit;

	place.path = module ? file_at(module, address, &place.frames[0].line) : NULL;
	if (!place.path)
		return place;

	place.depth = 1;
	place.frames[0].file = shorten(place.path);
	place.frames[0].function = sym->name;
	unit = dwfl_module_addrdie(module, address, &bias);
	if (unit && !dwarf_getsrcfiles(unit, &files, NULL))
		add_frames(&place, unit, address - bias, files);
	return place;
}

const char *source_text(const struct place *place)
{
	char *line = NULL;
	size_t size = 0;
	FILE *file;
	int number;

	/* A relative path starts where the kernel was built. */
	file = fopen(format_string("%s/%s", vmlinux_directory(), place->path), "re") ?:
	       fopen(place->path, "re");
	if (!file)
		return NULL;

	for (number = 0; number < place->frames[0].line && getline(&line, &size, file) > 0;)
		number++;
	fclose(file);
	if (!number || number != place->frames[0].line)
		return NULL;

	line[strcspn(line, "\r\n")] = '\0';
	for (char *tab = line; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return line + strspn(line, " ");
}

const __u8 *code_at(__u64 address, size_t *size)
{
	dwfl_module_t *module = translate(&address);
	unsigned long offset = address, bias;
	elf_scn_t *section = module ? dwfl_module_address_section(module, &offset, &bias) : NULL;
	elf_data_t *data = section ? elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf || offset >= data->d_size)
		return NULL;

	*size = data->d_size - offset;
	return data->d_buf + offset;
}

static int match_inline(dwarf_die_t *die, void *name)
{
	return dwarf_func_inline(die) > 0 && !strcmp(function_name(die), name) ? DWARF_CB_ABORT :
										 DWARF_CB_OK;
}

bool is_inlined_in(const char *path, const char *name)
{
	dwfl_module_t *module = open_elf(path);
	dwarf_die_t *unit = NULL;
	const char *text;
	unsigned long bias;
	dwarf_t *dwarf;

	dwarf = module ? dwfl_module_getdwarf(module, &bias) : NULL;
	if (!dwarf)
		return false;

	/* The walk is slow, and a misspelt name is not even among the strings. */
	for (size_t at = 0, length; (text = dwarf_getstring(dwarf, at, &length));
	     at += length + 1) {
		if (strstr(text, name))
			break;
	}
	/* The shortest names are kept in place. */
	if (!text && strlen(name) >= sizeof(unsigned long))
		return false;

	while ((unit = dwfl_module_nextcu(module, unit, &bias))) {
		if (dwarf_getfuncs(unit, match_inline, (void *)name, 0) > 0)
			return true;
	}
	return false;
}
