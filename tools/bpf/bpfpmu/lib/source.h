/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines, from the debug files of the running kernel and its modules. */
#ifndef BPFPMU_LIB_SOURCE_H
#define BPFPMU_LIB_SOURCE_H

#include "lib/debug_files.h"
#include "lib/ksyms.h"

#define MAX_INLINED	8

/* Where an address is in the source: its innermost function, then those around it. */
struct place {
	int depth;		/* 0 if nothing is known */
	struct {
		const char *function;
		const char *file;	/* relative to the kernel's tree, if it is in there */
		int line;
	} frames[MAX_INLINED];
	bool outer;		/* the innermost function had no line, and is left out */
	const char *path;	/* of the first frame's file, as the compiler saw it; or NULL */
	const char *directory;	/* where the compiler ran, or NULL */
	const struct debug_file *debug;
};

struct place locate(__u64 address);

/* Does the kernel's debug file give the line of a function that every kernel has? */
bool has_source_lines(void);

/* @address, which is in @sym, as the debug file has it.  There must be one. */
unsigned long address_in_dwarf(const struct ksym *sym, __u64 address);

/*
 * Line @number of the place's first file, with spaces for tabs, to be freed; or NULL.  @changed
 * says that the file may not be what was compiled.
 */
char *source_line(const struct place *place, int number, bool *changed);

#endif /* BPFPMU_LIB_SOURCE_H */
