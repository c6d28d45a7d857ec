/* SPDX-License-Identifier: GPL-2.0 */
/* What a name in the kernel leaves out, for a command that does not use find_targets(). */
#ifndef BPFPMU_LIB_TARGETS_KERNEL_H
#define BPFPMU_LIB_TARGETS_KERNEL_H

#include "lib/ksyms.h"

/* Fails if @sym is unsafe to probe, never returns, or is no function at all. */
__checked struct error *refuse_hazard(const struct ksym *sym);

/* Say where @sym is inlined too, if the debug file that open_vmlinux() has found tells. */
void report_inlined_calls(const struct ksym *sym);

#endif /* BPFPMU_LIB_TARGETS_KERNEL_H */
