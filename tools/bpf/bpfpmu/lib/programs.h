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

/* Can a program have the address of this variable of the kernel?  Returns 0 or -errno. */
int try_variable(int btf_id);

/* Does a program load with BPF_F_NO_PREEMPT?  Returns 0 or -errno. */
int try_no_preempt(void);

/*
 * While a trampoline's or a raw tracepoint's program is preempted, the kernel skips it for
 * every other task on that CPU.  Before the load, this prevents that where the kernel can.
 */
void forbid_preemption(struct bpf_object *obj);

/* Is this a kernel that preempts them, and cannot be told not to? */
bool programs_are_preempted(void);

/* Is this a kernel that can preempt, and may have been booted not to? */
bool preemption_may_be_turned_off(void);

/* To find what others have loaded takes CAP_SYS_ADMIN. */
bool may_list_objects(void);

/* Can one kprobe.multi link see both the entries and the returns? */
bool has_kprobe_sessions(void);

/* Does such a link hook a return with a rethook, as up to Linux 6.13? */
bool returns_use_rethooks(void);

/* Does it take its room for returns from a pool of a fixed size, as it does there unpatched? */
bool returns_need_a_pool(void);

/* Is BPF_F_BRANCH_AT_PROBE known to this build, and has the kernel the holds for it? */
bool kernel_has_at_probe(void);

#endif /* BPFPMU_LIB_PROGRAMS_H */
