/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between architectures, for the tests and for their BPF programs. */
#ifndef BPF_PMU_ARCH_H
#define BPF_PMU_ARCH_H

/*
 * SYS_PREFIX starts the names of system calls.  PMI_NAME is on the line of
 * /proc/interrupts for counter overflows.  HW_GENERAL is an event that has no
 * counter of its own, and so competes for the general ones.  It counts
 * GENERAL_PER_ROUND in each round of a spin, which has two instructions.
 */
#if defined(__x86_64__) || defined(__TARGET_ARCH_x86)
#define SYS_PREFIX	"__x64_sys_"
#define PMI_NAME	"PMI:"
#define HW_GENERAL	PERF_COUNT_HW_BRANCH_INSTRUCTIONS
#define GENERAL_PER_ROUND 1
#elif defined(__aarch64__)
#define SYS_PREFIX	"__arm64_sys_"
#define PMI_NAME	"arm-pmu"
#define HW_GENERAL	PERF_COUNT_HW_INSTRUCTIONS
#define GENERAL_PER_ROUND 2
#else
#error "These tests know x86-64 and arm64"
#endif

#endif /* BPF_PMU_ARCH_H */
