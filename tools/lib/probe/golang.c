// SPDX-License-Identifier: GPL-2.0
/* The functions of a stripped Go program, from the table that its runtime needs. */
#include <string.h>

#include "image.h"

#define MAGIC_1_18	0xfffffff0
#define MAGIC_1_20	0xfffffff1

/* As a 64-bit program has it.  The offsets are from its start. */
struct go_header {
	__u32 magic;
	__u8 zero[2], instruction_size, word;
	__u64 nr_functions, nr_files;
	__u64 text;
	__u64 names_offset, other_offsets[3], functions_offset;
};

/* One more follows the last, to give its end. */
struct go_function {
	__u32 from_text;
	__u32 details_offset;	/* from the first function; the second word there is the name */
};

static bool fetch(const Elf_Data *data, __u64 offset, void *to, size_t size)
{
	if (offset > data->d_size || size > data->d_size - offset)
		return false;

	memcpy(to, data->d_buf + offset, size);
	return true;
}

void probe_read_go_functions(struct probe_image *image)
{
	GElf_Shdr section, text;
	Elf_Data *data = elf_getdata(probe_section(image->elf, ".gopclntab", &section) ?:
				     probe_section(image->elf, ".data.rel.ro.gopclntab", &section),
				     NULL);
	struct go_function pair[2];
	struct go_header header;

	if (!data || !data->d_buf || !fetch(data, 0, &header, sizeof(header)) || header.word != 8 ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20))
		return;

	/* Go's own linker starts .text with Go's code; another puts C's first. */
	if (!header.text && !image->symbols.count && probe_section(image->elf, ".text", &text))
		header.text = text.sh_addr;

	for (__u64 i = 0; header.text && i < header.nr_functions; i++) {
		struct probe_symbol symbol = { .global = true };
		__u32 details[2];
		__u64 name;

		if (!fetch(data, header.functions_offset + i * sizeof(*pair), pair, sizeof(pair)) ||
		    !fetch(data, header.functions_offset + pair->details_offset, details,
			   sizeof(details)))
			return;

		name = header.names_offset + details[1];
		if (name >= data->d_size || !memchr(data->d_buf + name, 0, data->d_size - name))
			return;

		symbol.address = header.text + pair->from_text;
		symbol.name = data->d_buf + name;
		symbol.length = strlen(symbol.name);
		probe_image__add_function(image, symbol, pair[1].from_text - pair->from_text);
	}
}
