/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and code, from the debug files of the running kernel and its modules. */
#ifndef BPFPMU_LIB_SOURCE_H
#define BPFPMU_LIB_SOURCE_H

#include "lib/memory.h"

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

struct place locate(__u64 address);

/* The text of the place's first line, without its indent; or NULL. */
const char *source_text(const struct place *place);

/* The bytes from @address to the end of its section, as the linker left them. */
const __u8 *code_at(__u64 address, size_t *size);

#endif /* BPFPMU_LIB_SOURCE_H */
