// SPDX-License-Identifier: GPL-2.0
/* Reading a program or a library.  See image.h. */
#include <string.h>

#include <linux/kernel.h>

#include "image.h"
#include "op.h"
#include "walk.h"

struct probe_segment *probe_image__segment(const struct probe_image *image, __u64 address)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		if (address - image->segments.at[i].address < image->segments.at[i].size)
			return &image->segments.at[i];
	}
	return NULL;
}

const __u8 *probe_image__bytes(const struct probe_image *image, __u64 address, size_t *size)
{
	const struct probe_segment *segment = probe_image__segment(image, address);

	*size = segment ? segment->address + segment->size - address : 0;
	return segment ? segment->bytes + (address - segment->address) : NULL;
}

bool probe_image__is_code(const struct probe_image *image, __u64 address)
{
	const struct probe_segment *segment = probe_image__segment(image, address);

	return segment && segment->executable;
}

const struct probe_range *probe_image__range(const struct probe_image *image, __u64 address)
{
	size_t next = probe_first_from(&image->ranges, address + 1);

	if (!next || address >= image->ranges.at[next - 1].end)
		return NULL;
	return &image->ranges.at[next - 1];
}

const struct probe_slot *probe_image__slot(const struct probe_image *image, __u64 address)
{
	size_t i = probe_first_from(&image->slots, address);

	if (i == image->slots.count || image->slots.at[i].address != address)
		return NULL;
	return &image->slots.at[i];
}

const struct probe_symbol *probe_image__symbol(const struct probe_image *image, const char *name)
{
	for (size_t i = 0; i < image->symbols.count; i++) {
		if (!strcmp(image->symbols.at[i].name, name))
			return &image->symbols.at[i];
	}
	return NULL;
}

bool probe_image__imports(const struct probe_image *image, const char *name)
{
	for (size_t i = 0; i < image->slots.count; i++) {
		if (!image->slots.at[i].value && !strcmp(image->slots.at[i].name ?: "", name))
			return true;
	}
	return false;
}

__u64 probe_image__pointer(const struct probe_image *image, __u64 address)
{
	const struct probe_slot *slot = probe_image__slot(image, address);
	__u64 value = 0;
	size_t size;
	const __u8 *bytes = probe_image__bytes(image, address, &size);

	if (slot)
		return slot->value;
	if (size >= (size_t)image->word)
		memcpy(&value, bytes, image->word);
	return value;
}

Elf_Scn *probe_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header)) {
		if (!strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			return section;
	}
	return NULL;
}

void probe_image__add_function(struct probe_image *image, struct probe_symbol symbol, __u64 size)
{
	if (!probe_image__is_code(image, symbol.address))
		return;

	if (symbol.name)
		*probe_append(&image->symbols) = symbol;
	*probe_append(&image->ranges) = (struct probe_range){
		.start = symbol.address, .end = symbol.address + size, .from_symbol = true,
		.cold = symbol.copy == PROBE_COLD,
	};
}

static bool read_segments(struct probe_image *image)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->elf, i, &header); i++) {
		Elf_Data *data;

		if (header.p_type != PT_LOAD || !header.p_filesz)
			continue;

		data = elf_getdata_rawchunk(image->elf, header.p_offset, header.p_filesz,
					    ELF_T_BYTE);
		if (!data)
			return false;
		*probe_append(&image->segments) = (struct probe_segment){
			.address = header.p_vaddr, .size = header.p_filesz,
			.offset = header.p_offset, .bytes = data->d_buf,
			.executable = header.p_flags & PF_X,
		};
	}
	return image->segments.count;
}

/* Symbols and unwind entries give most functions twice, and assembly nests them. */
static void separate_ranges(struct probe_image *image)
{
	struct probe_range *all = image->ranges.at, *last = NULL;
	size_t count = image->ranges.count;

	probe_sort(&image->ranges, probe_by_address);
	for (struct probe_range *next = all; next < all + count; next++) {
		if (last && next->start == last->start) {
			last->end = max(last->end, next->end);
			last->exception_table |= next->exception_table;
			last->from_symbol |= next->from_symbol;
			last->cold |= next->cold;
			continue;
		}

		if (last && next->start < last->end) {
			next->end = max(last->end, next->end);
			last->runs_on = true;
		}
		/* A symbol without a size reaches to the next one. */
		if (last && (last->runs_on || last->end == last->start))
			last->end = next->start;
		last = last ? last + 1 : all;
		*last = *next;
	}
	image->ranges.count = last ? last + 1 - all : 0;
}

/* glibc's choosers get the address from the loader, so their code shows only the fallback. */
static bool goes_to_vdso(const char *name)
{
	return !strcmp(name, "time") || !strcmp(name, "gettimeofday") ||
	       !strcmp(name, "__gettimeofday");
}

/* Which one the loader gets depends on the CPU and the environment, so take them all. */
static void add_choices(struct probe_image *image, struct probe_symbol symbol)
{
	struct probe_addresses choices = probe_find_choices(image, symbol.address);

	symbol.chosen = true;
	if (goes_to_vdso(symbol.name))
		symbol.unprobeable = "its calls go to the kernel's vDSO, which is no file";
	else if (!choices.count)
		symbol.unprobeable = "it is an IFUNC, and its code does not show what it chooses";

	if (symbol.unprobeable)
		*probe_append(&image->symbols) = symbol;
	for (size_t i = 0; !symbol.unprobeable && i < choices.count; i++) {
		symbol.address = choices.at[i];
		*probe_append(&image->symbols) = symbol;
	}
	free(choices.at);
}

static const char *check_kind(struct probe_image *image)
{
	GElf_Ehdr file;
	GElf_Shdr header;

	if (elf_kind(image->elf) != ELF_K_ELF || !gelf_getehdr(image->elf, &file))
		return "is not an ELF file\nFor a script, probe its interpreter.";
	if (probe_section(image->elf, "__ksymtab", &header) ||
	    probe_section(image->elf, ".init.text", &header) ||
	    probe_section(image->elf, ".modinfo", &header))
		return "is the kernel or a module, which no process runs\n"
		       "Give a kernel function's name alone.";
	if (file.e_type != ET_EXEC && file.e_type != ET_DYN)
		return "is neither a program nor a shared library\nName the file that runs.";
	if (probe_section(image->elf, ".text", &header) && header.sh_type == SHT_NOBITS)
		return "is a debug file, and holds no code\n"
		       "Name the program.  Its debug file is found by its link or build id.";

	image->machine = file.e_machine;
	image->word = gelf_getclass(image->elf) == ELFCLASS64 ? 8 : 4;
	if (!probe_can_decode(image))
		return "has code that cannot be probed on this machine\n"
		       "Name a program for this CPU, which must be x86 or arm64.";
	return NULL;
}

const char *probe_image__read(struct probe_image *image)
{
	const char *fault;
	GElf_Shdr header;
	Elf *debug;

	/* Not mapped, as a mapping would show the breakpoints of other tracers. */
	elf_version(EV_CURRENT);
	image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
	fault = check_kind(image);
	if (fault)
		return fault;
	if (!read_segments(image))
		return "is cut short\nBuild or install it again.";

	image->go = probe_section(image->elf, ".go.buildinfo", &header);
	probe_read_symbols(image, image->elf);
	debug = probe_open_debug_file(image);
	if (debug)
		probe_read_symbols(image, debug);
	if (image->go && !probe_image__symbol(image, "runtime.main"))
		probe_read_go_functions(image);
	probe_read_frames(image);
	probe_read_slots(image);

	separate_ranges(image);
	probe_sort(&image->slots, probe_by_address);
	probe_sort(&image->data, probe_by_address);
	for (size_t i = 0; i < image->choosers.count; i++)
		add_choices(image, image->choosers.at[i]);
	probe_sort(&image->symbols, probe_by_address);
	return NULL;
}
