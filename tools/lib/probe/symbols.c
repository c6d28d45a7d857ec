// SPDX-License-Identifier: GPL-2.0
/* An image's symbols and relocations.  See image.h. */
#include <string.h>

#include "image.h"

#define VERSION_INDEX	0x7fff
#define GO_ABI_SUFFIX	".abi0"

static Elf_Data *data_of_type(Elf *elf, GElf_Shdr *header, unsigned int type)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return elf_getdata(section, NULL);
	}
	return NULL;
}

/* The names of the versions that the file defines, by their index. */
static const char **read_versions(Elf *elf)
{
	const char **names = probe_alloc(VERSION_INDEX + 1, sizeof(*names));
	GElf_Shdr header;
	Elf_Data *data = data_of_type(elf, &header, SHT_GNU_verdef);
	GElf_Verdaux name;
	GElf_Verdef version;

	for (size_t at = 0; gelf_getverdef(data, at, &version); at += version.vd_next) {
		if (!(version.vd_flags & VER_FLG_BASE) &&
		    gelf_getverdaux(data, at + version.vd_aux, &name))
			names[version.vd_ndx & VERSION_INDEX] =
				elf_strptr(elf, header.sh_link, name.vda_name);
		if (!version.vd_next)
			break;
	}
	return names;
}

/* Go's names have dots of their own, so that main.cold is a function like any other. */
static void split_name(const struct probe_image *image, struct probe_symbol *symbol)
{
	const char *at = strchr(symbol->name, '@'), *dot;

	if (image->go) {
		dot = strrchr(symbol->name, '.');
		symbol->length = strlen(symbol->name);
		if (dot && !strcmp(dot, GO_ABI_SUFFIX))
			symbol->length = dot - symbol->name;
		return;
	}

	if (at) {
		symbol->version = at + strspn(at, "@");
		symbol->name = probe_format("%.*s", (int)(at - symbol->name), symbol->name);
	}
	symbol->copy = probe_copy_of(symbol->name, &symbol->length);
}

static void add_symbol(struct probe_image *image, const GElf_Sym *sym, const char *name,
		       const char *version)
{
	struct probe_symbol symbol = {
		.address = sym->st_value, .name = name, .version = version,
		.global = GELF_ST_BIND(sym->st_info) != STB_LOCAL,
	};
	int type = GELF_ST_TYPE(sym->st_info);

	if (!name || !sym->st_shndx || !probe_image__is_code(image, sym->st_value))
		return;

	/* $x marks the start of arm64's code. */
	if (type == STT_OBJECT || (type == STT_NOTYPE && strncmp(name, "$x", 2)))
		*probe_append(&image->data) = sym->st_value;
	if (type != STT_FUNC && type != STT_GNU_IFUNC)
		return;

	split_name(image, &symbol);
	if (type == STT_GNU_IFUNC) {
		*probe_append(&image->choosers) = symbol;
		symbol.name = NULL;
	}
	probe_image__add_function(image, symbol, sym->st_size);
}

void probe_read_symbols(struct probe_image *image, Elf *elf)
{
	const char **versions = read_versions(elf);
	GElf_Shdr header;
	Elf_Data *indexes = data_of_type(elf, &header, SHT_GNU_versym), *table;
	GElf_Versym index;
	GElf_Sym sym;

	table = data_of_type(elf, &header, SHT_DYNSYM);
	for (int i = 0; gelf_getsym(table, i, &sym); i++)
		add_symbol(image, &sym, elf_strptr(elf, header.sh_link, sym.st_name),
			   gelf_getversym(indexes, i, &index) ? versions[index & VERSION_INDEX] :
								NULL);

	table = data_of_type(elf, &header, SHT_SYMTAB);
	for (int i = 0; gelf_getsym(table, i, &sym); i++)
		add_symbol(image, &sym, elf_strptr(elf, header.sh_link, sym.st_name), NULL);
	free(versions);
}

/* Not i386's, whose PLT finds them through a register. */
void probe_read_slots(struct probe_image *image)
{
	GElf_Shdr symbols, header;
	Elf_Data *table = data_of_type(image->elf, &symbols, SHT_DYNSYM);
	Elf_Scn *section = NULL;
	__u32 irelative = image->machine == EM_AARCH64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE;
	GElf_Rela rela;
	GElf_Sym sym;

	while (image->word == 8 && (section = elf_nextscn(image->elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;

		for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &rela); i++) {
			struct probe_slot *slot = probe_append(&image->slots);

			slot->address = rela.r_offset;
			slot->value = rela.r_addend;
			slot->ifunc = GELF_R_TYPE(rela.r_info) == irelative;
			if (!GELF_R_SYM(rela.r_info) ||
			    !gelf_getsym(table, GELF_R_SYM(rela.r_info), &sym))
				continue;

			slot->name = elf_strptr(image->elf, symbols.sh_link, sym.st_name);
			slot->value = sym.st_shndx ? sym.st_value + rela.r_addend : 0;
			slot->ifunc = sym.st_shndx && GELF_ST_TYPE(sym.st_info) == STT_GNU_IFUNC;
		}
	}
}
