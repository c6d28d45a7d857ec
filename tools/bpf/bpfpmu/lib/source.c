// SPDX-License-Identifier: GPL-2.0
/*
 * Source lines.  See source.h.
 *
 * Each file is opened apart, at whatever address libdwfl likes.  A running
 * address gets there through /proc/kallsyms, which takes care of KASLR: by one
 * shift for the kernel, and by the function's name for a module.
 */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <dwarf.h>

#include "lib/debug_files.h"
#include "lib/source.h"

#define TAB_WIDTH	8

unsigned long address_in_dwarf(const struct ksym *sym, __u64 address)
{
	/* How far the file's addresses are from the running ones.  To find out is slow. */
	static struct shift {
		const struct ksym *anchor;
		__u64 by;
	} shifts[2];
	const struct ksym *anchor = sym->module ? sym : ksym_named("schedule", NULL);
	struct shift *last = &shifts[!!sym->module];

	if (last->anchor != anchor) {
		last->anchor = anchor;
		last->by = symbol_in(debug_file_of(sym->module)->dwarf, anchor->name) -
			   anchor->start;
	}
	return address + last->by;
}

/* Once for each module, say what its files lack. */
static void report_lacks(const char *module, const struct debug_file *file)
{
	static const struct debug_file **reported;
	static int count;

	for (int i = 0; i < count; i++) {
		if (reported[i] == file)
			return;
	}
	reported = grow(reported, count, sizeof(file));
	reported[count++] = file;

	if (module && !file->dwarf)
		notice("no source lines for the module %s\n"
		       "%sInstall its debug package, or run this where %s.ko is.", module,
		       file->passed_over, module);
}

/* NULL for generated code. */
static const struct debug_file *files_for(const struct ksym *sym)
{
	const struct debug_file *file;

	if (!sym || ksym_is_generated(sym))
		return NULL;

	file = debug_file_of(sym->module);
	report_lacks(sym->module, file);
	return file;
}

static const char *file_at(Dwfl_Module *module, unsigned long address, int *line)
{
	unsigned long bias;
	Dwarf_Die *unit = unit_at(module, address, &bias);
	Dwarf_Line *found = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;

	return found && !dwarf_lineno(found, line) ? dwarf_linesrc(found, NULL, NULL) : NULL;
}

/* Where start_kernel() is, or NULL. */
static const char *find_main_c(void)
{
	Dwfl_Module *kernel = debug_file_of(NULL)->dwarf;
	int line;

	return kernel ? file_at(kernel, symbol_in(kernel, "start_kernel"), &line) : NULL;
}

bool has_source_lines(void)
{
	return find_main_c();
}

/* The kernel's tree is wherever init/main.c was. */
static const char *shorten(const char *path)
{
	static const char *root;
	const char *main_c, *end;

	if (!root) {
		main_c = find_main_c();
		end = main_c ? strstr(main_c, "init/main.c") : NULL;
		root = format_string("%.*s", end ? (int)(end - main_c) : 0, main_c ?: "");
	}

	if (!strncmp(path, root, strlen(root)))
		path += strlen(root);
	while (!strncmp(path, "./", 2))
		path += 2;
	return path;
}

static const char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attr)) ?: "?";
}

static unsigned long attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;
	unsigned long value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attr), &value);
	return value;
}

/* Add the functions under @parent that hold @pc, innermost first. */
static void add_frames(struct place *place, Dwarf_Die *parent, unsigned long pc,
		       Dwarf_Files *files)
{
	Dwarf_Die die;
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
	struct place place = { .debug = files_for(sym) };
	Dwarf_Attribute attr;
	Dwarf_Files *files;
	unsigned long bias;
	Dwarf_Die *unit;

	if (!place.debug || !place.debug->dwarf)
		return place;

	address = address_in_dwarf(sym, address);
	place.path = file_at(place.debug->dwarf, address, &place.frames[0].line);
	if (!place.path)
		return place;

	place.depth = 1;
	place.frames[0].file = shorten(place.path);
	place.frames[0].function = sym->name;
	unit = unit_at(place.debug->dwarf, address, &bias);
	place.directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attr));
	if (!dwarf_getsrcfiles(unit, &files, NULL))
		add_frames(&place, unit, address - bias, files);

	/* clang gives line 0 to an instruction that it has moved or merged. */
	while (place.depth && !place.frames[0].line) {
		memmove(place.frames, place.frames + 1, --place.depth * sizeof(*place.frames));
		place.path = NULL;
		place.outer = true;
	}
	return place;
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static const char *directory_of(const char *path)
{
	return path ? dirname(realpath(path, NULL) ?: format_string("%s", path)) : NULL;
}

/* DWARF 4 and gcc's DWARF 5 have no checksum of the source, so this goes by its time. */
static FILE *open_source(const struct place *place, bool *changed)
{
	/* A relative path starts where the file was built. */
	const char * const starts[] = {
		*place->path == '/' ? "" : NULL,
		place->directory && *place->directory == '/' ? place->directory : NULL,
		directory_of(place->debug->path), directory_of(vmlinux_path()),
	};
	struct stat status;
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(starts) && fd < 0; i++) {
		if (starts[i])
			fd = open_regular(format_string("%s/%s", starts[i], place->path), &status);
	}
	*changed = fd < 0 || is_later(status.st_mtim, place->debug->built);

	/* The current directory can be the tree of any kernel. */
	if (fd < 0)
		fd = open_regular(place->path, &status);
	return fd < 0 ? NULL : fdopen(fd, "r");
}

static char *without_tabs(const char *line)
{
	char *text;
	size_t size;
	FILE *file = allocated(open_memstream(&text, &size));

	for (int column = 0; *line && !strchr("\r\n", *line); line++)
		column += *line == '\t' ? fprintf(file, "%*s", TAB_WIDTH - column % TAB_WIDTH, "") :
					  fprintf(file, "%c", *line);
	fclose(file);
	return text;
}

/* The files that have been asked for.  A report goes back and forth between a few. */
static struct source {
	const char *path;
	bool changed;
	char **lines;
	int nr_lines;
} *sources;
static int nr_sources;

static const struct source *source_of(const struct place *place)
{
	struct source source = { .path = place->path };
	char *line = NULL;
	size_t size = 0;
	FILE *file;

	for (int i = 0; i < nr_sources; i++) {
		if (!strcmp(sources[i].path, place->path))
			return &sources[i];
	}

	file = open_source(place, &source.changed);
	while (file && getline(&line, &size, file) > 0) {
		source.lines = grow(source.lines, source.nr_lines, sizeof(line));
		source.lines[source.nr_lines++] = allocated(strdup(line));
	}
	if (file)
		fclose(file);
	free(line);

	sources = grow(sources, nr_sources, sizeof(source));
	sources[nr_sources] = source;
	return &sources[nr_sources++];
}

char *source_line(const struct place *place, int number, bool *changed)
{
	const struct source *source = place->path ? source_of(place) : NULL;
	bool known = source && number > 0 && number <= source->nr_lines;

	*changed = known && source->changed;
	return known ? without_tabs(source->lines[number - 1]) : NULL;
}
