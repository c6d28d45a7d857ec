/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the debug files of the running kernel and of its modules. */
#ifndef BPFPMU_LIB_DEBUG_FILES_H
#define BPFPMU_LIB_DEBUG_FILES_H

#include <elfutils/libdwfl.h>

#include "lib/error.h"

#define VMLINUX_REMEDY	"Install the kernel's debug package, or name its vmlinux with --vmlinux."

/* Fails if @path is a wrong file.  With NULL, it searches, and finding none is no error. */
__checked struct error *open_vmlinux(const char *path);

/* The file that open_vmlinux() has found, or NULL; and its directory, or ".". */
const char *vmlinux_path(void);
const char *vmlinux_directory(void);

/* That of the named @module, or for NULL that of the kernel.  NULL if there is none. */
Dwfl_Module *debug_file_of(const char *module);

/* Any ELF file, at whatever address libdwfl likes; or NULL. */
Dwfl_Module *open_elf(const char *path);

#endif /* BPFPMU_LIB_DEBUG_FILES_H */
