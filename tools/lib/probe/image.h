/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program or a library: its bytes, its functions and their bounds.  Every address is
 * one of the file's own, before any loader has moved it.
 */
#ifndef __PROBE_IMAGE_H
#define __PROBE_IMAGE_H

#include <gelf.h>
#include <sys/stat.h>

#include <linux/types.h>

#include "memory.h"
#include "spec.h"

struct probe_symbol {
	__u64 address;
	const char *name;
	const char *version;	/* or NULL */
	size_t length;		/* of the name, without the compiler's suffixes */
	enum probe_copy copy;
	bool global;
	bool chosen;		/* it is one of an IFUNC's choices */
	const char *unprobeable;	/* the reason, if there is one */
};

/* The bytes of one function.  Ranges do not overlap. */
struct probe_range {
	__u64 start, end;
	__u64 exception_table;	/* or 0 */
	bool from_symbol;
	bool cold;
	bool runs_on;		/* the next range starts inside this function */
};

/* A word that the loader fills in with an address in this file, or with another's. */
struct probe_slot {
	__u64 address;
	__u64 value;		/* 0 for another file's */
	const char *name;	/* or NULL */
	bool ifunc;		/* @value is the function that chooses the value */
};

struct probe_segment {
	__u64 address, size, offset;
	const __u8 *bytes;
	bool executable;
	__u32 *marks;		/* the walk's, one for each byte */
};

struct probe_image {
	int fd;
	struct stat status;
	const char *root;	/* of the process that sees it as @path; "" for ours */
	const char *path;
	const char *debug_path;	/* a file with its DWARF, which may be itself; or NULL */
	Elf *elf;
	int machine;
	int word;		/* the bytes of a pointer */
	bool go;

	DECLARE_PROBE_ARRAY(struct probe_segment, segments);

	/* Each of these is sorted by address. */
	DECLARE_PROBE_ARRAY(struct probe_symbol, symbols);
	DECLARE_PROBE_ARRAY(struct probe_range, ranges);
	DECLARE_PROBE_ARRAY(struct probe_slot, slots);
	DECLARE_PROBE_ARRAY(__u64, data);	/* the labels of data that lies among the code */

	/* The IFUNCs.  Each is in @symbols too, at every function that it can choose. */
	DECLARE_PROBE_ARRAY(struct probe_symbol, choosers);
	__u32 walks;
};

/* Set @fd, @root and @path first.  Returns NULL, or what is wrong and a line of remedy. */
const char *probe_image__read(struct probe_image *image);

/* These return NULL where the file has no such thing. */
struct probe_segment *probe_image__segment(const struct probe_image *image, __u64 address);
const struct probe_range *probe_image__range(const struct probe_image *image, __u64 address);
const struct probe_slot *probe_image__slot(const struct probe_image *image, __u64 address);
const struct probe_symbol *probe_image__symbol(const struct probe_image *image, const char *name);

/* The @size bytes from @address to the end of its segment.  @size is 0 if there is none. */
const __u8 *probe_image__bytes(const struct probe_image *image, __u64 address, size_t *size);

/* The pointer at @address, once the loader has filled it in; or 0. */
__u64 probe_image__pointer(const struct probe_image *image, __u64 address);

bool probe_image__is_code(const struct probe_image *image, __u64 address);

/* Does it take the symbol @name from another file? */
bool probe_image__imports(const struct probe_image *image, const char *name);

/* For the readers below. */
Elf_Scn *probe_section(Elf *elf, const char *name, GElf_Shdr *header);
void probe_image__add_function(struct probe_image *image, struct probe_symbol symbol, __u64 size);

/* symbols.c: the symbol tables of @elf, which is the image's own or its debug file. */
void probe_read_symbols(struct probe_image *image, Elf *elf);
void probe_read_slots(struct probe_image *image);

/* debug_file.c: the separate debug file, or NULL.  Sets the image's @debug_path. */
Elf *probe_open_debug_file(struct probe_image *image);

/* debug_file.c: the program beside the debug file @path, or NULL if it is none or has none. */
char *probe_program_of(const char *path);

/* golang.c: the table of functions that even a stripped Go program has. */
void probe_read_go_functions(struct probe_image *image);

/* unwind.c: the bounds in .eh_frame, and where an exception can land in @range. */
void probe_read_frames(struct probe_image *image);
void probe_for_landing_pads(const struct probe_image *image, const struct probe_range *range,
			    void (*found)(void *context, __u64 address), void *context);

#endif /* __PROBE_IMAGE_H */
