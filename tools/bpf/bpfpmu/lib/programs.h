/* SPDX-License-Identifier: GPL-2.0 */
/* What BPF programs can do on the running kernel, and what they have missed. */
#ifndef BPFPMU_LIB_PROGRAMS_H
#define BPFPMU_LIB_PROGRAMS_H

#include <bpf/libbpf.h>

#include "lib/memory.h"

/* The hits that did not run the program @fd, as their CPU was in a program already. */
__u64 count_skipped(int fd);

/* Does a program that calls the helper load?  Returns 0 or -errno. */
int try_helper(enum bpf_func_id helper);

/* Does an fexit program for the function load?  Returns 0 or -errno.  See lib/btf.h. */
int try_fexit(int btf_id, int module_fd);

/* Does bpf_get_branch_snapshot() take BPF_F_BRANCH_AT_PROBE? */
bool kernel_has_at_probe(void);

#endif /* BPFPMU_LIB_PROGRAMS_H */
