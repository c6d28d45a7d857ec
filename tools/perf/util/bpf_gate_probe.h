/* SPDX-License-Identifier: GPL-2.0 */
/* The probes that begin and end a region.  Errors are printed. */
#ifndef PERF_UTIL_BPF_GATE_PROBE_H
#define PERF_UTIL_BPF_GATE_PROBE_H

#include "../../lib/probe/plan.h"

struct target;

/* A kernel function, one of its namesakes, or one of the compiler's copies. */
struct gate_kernel_site {
	__u64 address;
	enum probe_copy copy;
};

struct gate_probe {
	struct probe_spec spec;
	DECLARE_PROBE_ARRAY(struct gate_kernel_site, sites);
	DECLARE_PROBE_ARRAY(struct bpf_link *, links);
};

/* What decides whether the kernel runs a probe's program.  An address is 0 if it is hidden. */
struct gate_kernel {
	__u64 shared_guard;		/* bpf_prog_active */
	__u64 return_probe;		/* what a kretprobe puts in place of a return address */
	bool faultable_syscalls;	/* their tracepoints' programs have guards of their own */
};

void gate_kernel__read(struct gate_kernel *kernel);

/* As a kprobe or a tracepoint, does it run behind the shared guard? */
bool gate_probe__shares_guard(const struct gate_probe *probe, const struct gate_kernel *kernel);

/* @text is FUNCTION, PATH:SYMBOL or SYSTEM:TRACEPOINT; the first two take %return. */
int gate_probe__parse(struct gate_probe *probe, const char *text);

/* Is it a kernel function that a trampoline can find by its name? */
bool gate_probe__is_unique(const struct gate_probe *probe);

/* Put those of the two that are user functions in @plan, with their enum gate_use. */
int gate_probe__plan(struct probe_plan *plan, const struct gate_probe *begin,
		     const struct gate_probe *end, struct target *target);

/*
 * Attach a kprobe or a tracepoint program, as the probe's type says.  With @parts, the rest
 * of a function that the compiler has split is probed too, and its cookie is 1.
 */
int gate_probe__attach(struct gate_probe *probe, struct bpf_program *prog, bool parts);

/* The hits that the kernel did not pass on to the program. */
__u64 gate_probe__missed(const struct gate_probe *probe);

void gate_probe__detach(struct gate_probe *probe);

#endif /* PERF_UTIL_BPF_GATE_PROBE_H */
