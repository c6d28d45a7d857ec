/* SPDX-License-Identifier: GPL-2.0 */
/* ELF files and their debug information, through libdwfl. */
#ifndef BPFPMU_LIB_ELF_FILE_H
#define BPFPMU_LIB_ELF_FILE_H

#include <sys/stat.h>

#include <elfutils/libdwfl.h>

#include "lib/memory.h"

/* Open for reading, and fill in @status.  Gives -EINVAL for a FIFO, a device or the like. */
int open_regular(const char *path, struct stat *status);

/*
 * The ELF file that is open as @fd, which can be compressed, at whatever address libdwfl
 * likes; or NULL.  It takes @fd over.  With @follow_links, the debug information can be
 * in a separate file that the build id or a debug link leads to.
 */
Dwfl_Module *read_elf(int fd, const char *path, bool follow_links);

/* The same by name, following links. */
Dwfl_Module *open_elf(const char *path);
void close_elf(Dwfl_Module *module);

/* The address of a symbol, or 0. */
unsigned long symbol_in(Dwfl_Module *module, const char *name);

/* The compilation unit that has the code at @address, or NULL.  Its addresses lack @bias. */
Dwarf_Die *unit_at(Dwfl_Module *module, unsigned long address, unsigned long *bias);

#endif /* BPFPMU_LIB_ELF_FILE_H */
