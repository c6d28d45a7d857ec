/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and code, from the debug files of the running kernel and its modules. */
#ifndef BPFPMU_DEBUGINFO_H
#define BPFPMU_DEBUGINFO_H

#include "util.h"

#define MAX_INLINED	8

/* Where an address is in the source: its innermost function, then those around it. */
struct place {
	int depth;		/* 0 if nothing is known */
	struct {
		const char *function;
		const char *file;	/* relative to the kernel's tree, if it is in there */
		int line;
	} frames[MAX_INLINED];
	const char *path;	/* of the first frame's file, as the compiler saw it */
};

/* The kernel's debug file, or NULL.  Exits if --vmlinux names a wrong one. */
const char *find_vmlinux(void);

#define VMLINUX_REMEDY	"Install the kernel's debug package, or name its vmlinux with --vmlinux."

struct place locate(__u64 address);

/* The text of the place's first line, without its indent; or NULL. */
const char *source_text(const struct place *place);

/* The bytes from @address to the end of its section, as the linker left them. */
const __u8 *code_at(__u64 address, size_t *size);

/* Does the debug information of the ELF file @path have @name as an inline function? */
bool is_inlined_in(const char *path, const char *name);

#endif /* BPFPMU_DEBUGINFO_H */
