/* SPDX-License-Identifier: GPL-2.0 */
/* Functions of known length, to calibrate probes on. */
#ifndef BPFPMU_LIB_KNOWN_H
#define BPFPMU_LIB_KNOWN_H

#include <probe/plan.h>

/* The instructions that ftrace keeps at the start of a kernel function. */
#ifdef __aarch64__
#define FTRACE_SITE_LENGTH	2
#else
#define FTRACE_SITE_LENGTH	1
#endif

struct known {
	void (*in_user_space)(void);	/* or NULL for bpf_fentry_test1() */
	int instructions, branches;
};

/*
 * The function of this program for @step, and its sites in @file, whose descriptor the caller
 * closes.  Before its return it has one site, of @step; but that for PROBE_STEPPED_RETURN
 * has an entry of PROBE_STEPPED as well.
 */
struct known known_user_function(enum probe_step step, int row, struct probe_file *file);

#endif /* BPFPMU_LIB_KNOWN_H */
