/* SPDX-License-Identifier: GPL-2.0 */
/* Two functions of known length, to calibrate uprobes on. */
#ifndef BPFPMU_LIB_KNOWN_H
#define BPFPMU_LIB_KNOWN_H

#include "lib/targets.h"

/* The kernel steps over the first instruction of one, and emulates the other's. */
void known_stepped(void);
void known_emulated(void);

#define KNOWN_STEPPED_LENGTH	2
#define KNOWN_EMULATED_LENGTH	3

/* The instructions that ftrace keeps at the start of a kernel function. */
#ifdef __aarch64__
#define FTRACE_SITE_LENGTH	2
#else
#define FTRACE_SITE_LENGTH	1
#endif

/* Where to probe a function of this program, which need not have symbols. */
struct site own_site(void (*function)(void));

#endif /* BPFPMU_LIB_KNOWN_H */
