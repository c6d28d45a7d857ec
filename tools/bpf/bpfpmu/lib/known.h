/* SPDX-License-Identifier: GPL-2.0 */
/* Functions of known length, to calibrate probes on. */
#ifndef BPFPMU_LIB_KNOWN_H
#define BPFPMU_LIB_KNOWN_H

#include <probe/plan.h>

/* bpf/kernel_calls.bpf.h can call the first outside any RCU section, and the second inside one. */
#define KNOWN_KERNEL_FUNCTION	"bpf_fentry_test1"
#define KNOWN_IN_RCU		"bpf_get_numa_node_id"

/* It is called along with the first.  No pointer leads to it, so x86 seals its landing pad. */
#define KNOWN_SEALED		"bpf_fentry_test2"

/* The system call that calls those two comes to this afterwards. */
#define KNOWN_TRACEPOINT	"bpf_test_finish"

struct known {
	void (*in_user_space)(void);	/* or NULL for one of the kernel's */
	int instructions, branches;
	bool in_rcu;
};

bool is_known_kernel_function(const char *name);

/*
 * The function of this program for @step, and its sites in @file, whose descriptor the caller
 * closes.  Before its return it has one site, of @step; but that for PROBE_STEPPED_RETURN
 * has an entry of PROBE_STEPPED as well.
 */
struct known known_user_function(enum probe_step step, int row, struct probe_file *file);

/* Does a kernel function that begins with @code have a landing pad for indirect calls? */
bool has_landing_pad(const __u8 *code);

/* One of the three, from its code.  It has no instructions if @size bytes are too few. */
struct known known_kernel_function(const __u8 *code, size_t size);

#endif /* BPFPMU_LIB_KNOWN_H */
