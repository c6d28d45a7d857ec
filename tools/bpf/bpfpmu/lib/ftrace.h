/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that ftrace can probe. */
#ifndef BPFPMU_LIB_FTRACE_H
#define BPFPMU_LIB_FTRACE_H

const char *ftrace_list_path(void);

/* How many times ftrace lists the name, or -1 if there is no list. */
int count_traceable(const char *name);

#endif /* BPFPMU_LIB_FTRACE_H */
