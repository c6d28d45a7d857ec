/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that ftrace can probe. */
#ifndef BPFPMU_LIB_FTRACE_H
#define BPFPMU_LIB_FTRACE_H

#include "lib/ksyms.h"

/* Fails if ftrace's list does not open.  This is quick. */
__checked struct error *check_ftrace_list(void);

/* Read the list, unless that has been done.  It needs ksyms_load(). */
__checked struct error *ftrace_load(void);

const char *ftrace_list_path(void);
bool is_traceable(const struct ksym *sym);

#endif /* BPFPMU_LIB_FTRACE_H */
