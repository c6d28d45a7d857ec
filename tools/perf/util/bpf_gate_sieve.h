/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The samples that a gate lets through in its own probes.
 *
 * A program opens the gate some way before the region begins, and closes it some way after the
 * region has ended.  For a short region that is much of the profile.  So those samples are taken
 * out on their way from the ring buffer, by their addresses.  Only code that does nothing but run
 * probes is listed: a helper, which the region might call too, keeps its samples.
 */
#ifndef PERF_UTIL_BPF_GATE_SIEVE_H
#define PERF_UTIL_BPF_GATE_SIEVE_H

#include <stdbool.h>

#include <linux/types.h>

#include "../../lib/probe/memory.h"

struct bpf_object;
struct evlist;

enum gate_runner {
	GATE_BY_TRAMPOLINE	= 1 << 0,
	GATE_BY_KPROBE		= 1 << 1,
	GATE_BY_TRACEPOINT	= 1 << 2,
	GATE_BY_SYSCALL		= 1 << 3,	/* that tracepoint is a system call's */
};

struct gate_code {
	__u64 start;
	__u64 size;
};

struct gate_sieve {
	DECLARE_PROBE_ARRAY(struct gate_code, code);	/* sorted; empty if there is no sifting */
	size_t ip_offset;				/* in a sample's record */
};

/* List the programs of @object, and the kernel's code for the enum gate_runner in @runners. */
void gate_sieve__init(struct gate_sieve *sieve, struct evlist *evlist, struct bpf_object *object,
		      unsigned int runners);

/*
 * Remove the samples in that code, and in @trampoline, from @size bytes of whole records.
 * Returns the size of what is left.  Several threads can call it at once.
 */
size_t gate_sieve__sift(const struct gate_sieve *sieve, struct gate_code trampoline,
			void *records, size_t size);

#endif /* PERF_UTIL_BPF_GATE_SIEVE_H */
