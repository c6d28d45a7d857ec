/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's functions whose returns must not, or cannot, be probed. */
#ifndef BPFPMU_LIB_HAZARDS_H
#define BPFPMU_LIB_HAZARDS_H

#include "lib/ksyms.h"

/* Could a probe on its return crash the kernel? */
bool is_unsafe(const struct ksym *sym);

bool never_returns(const struct ksym *sym);

/* Is it on the kprobes' blacklist, on a kernel that has no kprobe.multi to do without? */
bool kprobes_refuse(const struct ksym *sym);

#endif /* BPFPMU_LIB_HAZARDS_H */
