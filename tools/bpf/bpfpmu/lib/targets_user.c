// SPDX-License-Identifier: GPL-2.0
/* Finding a program's functions to probe.  See targets.h. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/arch.h"
#include "lib/targets.h"

struct elf_search {
	const char *path, *pattern;
	const char *shown_path;
	int fd;
	Elf *elf;
	struct near_matches near;
	struct error *err;
	int matches;
	bool indirect, has_debug_info;
};

/* x86's uprobes emulate a push of a register, a jump, a call and a nop. */
static bool is_emulated(int fd, unsigned long offset)
{
	unsigned char code[2] = {};

	return ON_X86 && pread(fd, code, sizeof(code), offset) > 0 &&
	       ((code[code[0] == 0x41] & 0xf8) == 0x50 || code[0] == 0x90 || code[0] == 0xe8 ||
		code[0] == 0xe9 || code[0] == 0xeb);
}

static void add_elf_symbol(struct targets *targets, struct elf_search *search,
			   const GElf_Sym *sym, const char *name)
{
	struct site site = { .path = search->path };
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(search->elf, sym->st_shndx), &section))
		return;

	site.offset = sym->st_value - section.sh_addr + section.sh_offset;
	site.method = is_emulated(search->fd, site.offset) ? BY_EMULATED_UPROBE : BY_STEPPED_UPROBE;
	search->err = add_site(targets, site, format_string("%s:%s", search->shown_path, name),
			       is_glob(search->pattern));
	search->matches++;
}

static void search_symbols(struct targets *targets, struct elf_search *search, Elf_Scn *section,
			   const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Ehdr file;
	GElf_Sym sym;

	gelf_getehdr(search->elf, &file);
	for (int i = 0; !search->err && gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(search->elf, header->sh_link, sym.st_name);
		int type = GELF_ST_TYPE(sym.st_info);

		if (!name || !sym.st_shndx || (type != STT_FUNC && type != STT_GNU_IFUNC))
			continue;

		/* These two are not called, so a return probe would corrupt their stack. */
		if (sym.st_value == file.e_entry || strstr(name, ".cold"))
			continue;

		if (fnmatch(search->pattern, name, 0))
			near_consider(&search->near, name);
		else if (type == STT_GNU_IFUNC)
			search->indirect = true;
		else
			add_elf_symbol(targets, search, &sym, name);
	}
}

struct error *add_user_functions(struct targets *targets, const char *path, const char *pattern)
{
	struct elf_search search = {
		.path = realpath(path, NULL), .shown_path = path,
		.pattern = pattern, .near.word = pattern,
	};
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	search.fd = search.path ? open(search.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (search.fd < 0)
		return failure("cannot open %s: %s", path, strerror(errno));

	elf_version(EV_CURRENT);
	search.elf = elf_begin(search.fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(search.elf) != ELF_K_ELF || elf_getshdrstrndx(search.elf, &names))
		return failure("%s is not an ELF file\nFor a script, probe its interpreter.", path);

	while ((section = elf_nextscn(search.elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			search_symbols(targets, &search, section, &header);
		if (!strcmp(elf_strptr(search.elf, names, header.sh_name) ?: "", ".debug_info"))
			search.has_debug_info = true;
	}
	elf_end(search.elf);
	close(search.fd);

	if (!search.matches && search.indirect)
		return failure("%s in %s only chooses an implementation, so cannot be probed\n"
			       "Name the implementation, if the file has its symbol.",
			       pattern, path);
	if (!search.matches)
		return explain_missing(path, search.has_debug_info ? path : NULL, &search.near,
				       "what nm lists; C++ names are mangled");
	return search.err;
}
