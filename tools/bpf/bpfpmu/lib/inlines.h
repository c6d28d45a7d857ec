/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that the compiler has inlined. */
#ifndef BPFPMU_LIB_INLINES_H
#define BPFPMU_LIB_INLINES_H

#include "lib/memory.h"

/* Does the debug information of the ELF file @path have @name as an inline function? */
bool is_inlined_in(const char *path, const char *name);

#endif /* BPFPMU_LIB_INLINES_H */
