/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that the compiler has inlined. */
#ifndef BPFPMU_LIB_INLINES_H
#define BPFPMU_LIB_INLINES_H

#include "lib/elf_file.h"

/*
 * The functions into which @name is inlined, as "f", "f and g" or "f, g, h, i and others";
 * or NULL if there is none, or no debug information.  @path is any ELF file, and its debug
 * information can be in a separate one.  A mangled @name is found too.
 */
const char *inlined_into(const char *path, const char *name);

/*
 * The same, in the one compilation unit that has the code at @address.  That is quick, and
 * is where a function that has a symbol can be inlined too.
 */
const char *inlined_beside(Dwfl_Module *module, unsigned long address, const char *name);

/*
 * Give notice of the calls of @name that probes do not see, if there are any.  @callers is
 * from the above, or NULL.  @split: the compiler has split it, so as to inline its start.
 */
void report_inlined(const char *name, const char *callers, bool split);

#endif /* BPFPMU_LIB_INLINES_H */
