/* SPDX-License-Identifier: GPL-2.0 */
/* From the names and globs on the command line to functions that can be probed. */
#ifndef BPFPMU_FUNC_TARGETS_H
#define BPFPMU_FUNC_TARGETS_H

#include "kernel.h"

/* How a function is probed.  Each way has a cost of its own. */
enum method {
	BY_TRAMPOLINE,
	BY_KPROBE,
	BY_STEPPED_UPROBE,
	BY_EMULATED_UPROBE,	/* the kernel does the first instruction itself */
	NR_METHODS
};

/* Several static functions can share a name, and so a row. */
struct site {
	int row;
	enum method method;
	const struct ksym *sym;		/* of a kernel function */
	struct btf_function btf;	/* with BY_TRAMPOLINE */
	const char *path;		/* of a user function */
	unsigned long offset;
};

struct function {
	const char *name;
	bool from_glob;
};

struct targets {
	struct function *functions;
	int nr_functions;
	struct site *sites;
	int nr_sites;
};

/* Exits unless each word names something. */
struct targets find_targets(char **words, int nr_words);

/* Exit, saying whether the kernel's function @name is inlined or just unknown. */
noreturn void explain_unknown(const char *name);

#define CANNOT_PROBE_REMEDY	"Tracing is turned off for some of the kernel's code.  Try a caller."

#endif /* BPFPMU_FUNC_TARGETS_H */
