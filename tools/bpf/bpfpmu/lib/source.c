// SPDX-License-Identifier: GPL-2.0
/*
 * Source lines and code.  See source.h.
 *
 * Each file is opened apart, at whatever address libdwfl likes.  A running
 * address gets there through /proc/kallsyms, which takes care of KASLR: by one
 * shift for the kernel, and by the function's name for a module.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <dwarf.h>

#include "lib/debug_files.h"
#include "lib/ksyms.h"
#include "lib/source.h"

/* 0 if the file has no such symbol. */
static unsigned long symbol_in(Dwfl_Module *module, const char *name)
{
	/* The global ones come last. */
	for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--) {
		unsigned long address;
		GElf_Sym sym;
		const char *found = dwfl_module_getsym_info(module, i, &sym, &address, NULL, NULL,
							    NULL);

		if (found && !strcmp(found, name))
			return address;
	}
	return 0;
}

/* The file that has @address, which becomes an address in that file; or NULL. */
static Dwfl_Module *translate(__u64 *address)
{
	static const struct ksym *last;
	static __u64 kernel_shift, last_shift;
	static bool shift_known;
	const struct ksym *sym = ksym_at(*address);
	Dwfl_Module *module;

	if (!sym || ksym_is_generated(sym))
		return NULL;

	module = debug_file_of(sym->module);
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

static const char *file_at(Dwfl_Module *module, unsigned long address, int *line)
{
	Dwfl_Line *found = dwfl_module_getsrc(module, address);

	return found ? dwfl_lineinfo(found, NULL, line, NULL, NULL, NULL) : NULL;
}

/* The kernel's tree is wherever init/main.c was. */
static const char *shorten(const char *path)
{
	static const char *root;
	Dwfl_Module *kernel = debug_file_of(NULL);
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
	Dwfl_Module *module = translate(&address);
	struct place place = {};
	Dwarf_Files *files;
	unsigned long bias;
	Dwarf_Die *unit;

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
	Dwfl_Module *module = translate(&address);
	unsigned long offset = address, bias;
	Elf_Scn *section = module ? dwfl_module_address_section(module, &offset, &bias) : NULL;
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf || offset >= data->d_size)
		return NULL;

	*size = data->d_size - offset;
	return data->d_buf + offset;
}
