/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's small files.  libapi says where their file systems are mounted. */
#ifndef BPFPMU_LIB_FILES_H
#define BPFPMU_LIB_FILES_H

#include <api/fs/fs.h>

#include "lib/memory.h"

/* The first line of a file, without its newline; or NULL. */
char *read_line(const char *format, ...) __printf(1, 2);

#endif /* BPFPMU_LIB_FILES_H */
