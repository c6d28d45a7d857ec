/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of probe, how to hit each, and how many LBR entries it wastes. */
#ifndef BPF_PMU_PROBES_H
#define BPF_PMU_PROBES_H

#include <linux/perf_event.h>

#include "progs.h"

/* Function probes are on umask(2), and tracepoints in __set_task_comm. */
enum site {
	AT_ENTRY,
	AT_EXIT,
	AT_TRACEPOINT,
};

/* A libbpf that has the options of these links knows fsession and the .multi trampolines. */
#ifdef bpf_tracing_multi_opts__last_field
#define HAVE_TRACING_MULTI
#endif

struct probe_kind {
	const char *name;
	enum site site;
	const char *attach_type;	/* as the kernel's BTF spells it */
};

/*
 * Those that the running kernel has, and then one that has no name.  An exit probe follows
 * its entry probe.
 */
const struct probe_kind *probe_kinds(void);

/* Its program calls PROBE_SET at one end of a call, but is run at both. */
bool is_session(const struct probe_kind *kind);

const struct probe_kind *find_probe_kind(const char *name);

/* The name of the program of that kind in the PROBE_SET @set.  Never freed. */
const char *probe_name(const char *set, const struct probe_kind *kind);

void hit(enum site site);

/* The addresses of a kernel function, up to whatever symbol follows it. */
struct range {
	__u64 start, end;
};

struct range kernel_function(const char *name);

static inline bool within(struct range range, __u64 address)
{
	return address >= range.start && address < range.end;
}

/*
 * How many of a snapshot's @n entries are newer than the probed code's last
 * branch.  That is the call of the function, its own return, or for a tracepoint
 * the return from the last call before it.  @n if that branch is not there.
 */
int count_waste(enum site site, const struct perf_branch_entry *entries, int n);

#endif /* BPF_PMU_PROBES_H */
