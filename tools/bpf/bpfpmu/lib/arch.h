/* SPDX-License-Identifier: GPL-2.0 */
/* The architecture, for code that compiles everywhere and runs on one. */
#ifndef BPFPMU_LIB_ARCH_H
#define BPFPMU_LIB_ARCH_H

#ifdef __x86_64__
#define ON_X86		true
#else
#define ON_X86		false
#endif

#endif /* BPFPMU_LIB_ARCH_H */
