/* SPDX-License-Identifier: GPL-2.0 */
/* The probes that begin and end a region.  Errors are printed. */
#ifndef PERF_UTIL_BPF_GATE_PROBE_H
#define PERF_UTIL_BPF_GATE_PROBE_H

#include <stdbool.h>
#include <linux/types.h>

struct bpf_link;
struct bpf_program;

enum gate_probe_type {
	GATE_PROBE_KERNEL,
	GATE_PROBE_USER,
	GATE_PROBE_TRACEPOINT,
};

struct gate_probe {
	enum gate_probe_type type;
	char *place;		/* the path, or the tracepoint's system */
	char *name;
	bool at_return;
	struct bpf_link *link;
};

/* @spec is FUNCTION, PATH:SYMBOL or SYSTEM:TRACEPOINT; the first two take %return. */
int gate_probe__parse(struct gate_probe *probe, const char *spec);

/* Attach a kprobe or a tracepoint program, as the probe's type says. */
int gate_probe__attach(struct gate_probe *probe, struct bpf_program *prog);

/* The hits that the kernel did not pass on to the program. */
__u64 gate_probe__missed(const struct gate_probe *probe);

void gate_probe__exit(struct gate_probe *probe);

#endif /* PERF_UTIL_BPF_GATE_PROBE_H */
