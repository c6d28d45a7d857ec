/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the debug files of the running kernel and of its modules.
 *
 * A file that nobody has named is used only if it has the right build id, and an owner
 * whom the user trusts anyway: root, the user, who ran sudo, or that of the named vmlinux.
 */
#ifndef BPFPMU_LIB_DEBUG_FILES_H
#define BPFPMU_LIB_DEBUG_FILES_H

#include "lib/elf_file.h"
#include "lib/error.h"

#define VMLINUX_REMEDY	"Install the kernel's debug package, or name its vmlinux with --vmlinux."

struct debug_file {
	const char *path;	/* NULL if none was found */
	struct timespec built;
	Dwfl_Module *dwarf;

	/* The files that a search has refused, a line each with the reason; or "". */
	const char *passed_over;
};

/* Fails if @path is a wrong file.  With NULL, it searches, and finding none is no error. */
__checked struct error *open_vmlinux(const char *path);

/* The file that open_vmlinux() has found, or NULL. */
const char *vmlinux_path(void);

/* That of the named @module, or for NULL that of the kernel. */
const struct debug_file *debug_file_of(const char *module);

#endif /* BPFPMU_LIB_DEBUG_FILES_H */
