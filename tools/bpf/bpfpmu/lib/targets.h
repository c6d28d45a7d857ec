/* SPDX-License-Identifier: GPL-2.0 */
/* From the names and globs on the command line to functions that can be probed. */
#ifndef BPFPMU_LIB_TARGETS_H
#define BPFPMU_LIB_TARGETS_H

#include "lib/btf.h"
#include "lib/near.h"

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
	bool part;			/* split off by the compiler: its row's function calls it */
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

/* Fails unless each word names something.  @vmlinux is as for open_vmlinux(). */
__checked struct error *find_targets(struct targets *targets, char **words, int nr_words,
				     const char *vmlinux);

/* Whether the kernel's function @name is inlined, or just unknown. */
__checked struct error *explain_unknown(const char *name, const char *vmlinux);

#define CANNOT_PROBE_REMEDY	"Tracing is turned off for some of the kernel's code.  Try a caller."

/* The rest is between targets.c, targets_kernel.c and targets_user.c. */

bool is_glob(const char *pattern);

/* Gives @site the row of @name, unless its function has a row already. */
__checked struct error *add_site(struct targets *targets, struct site site, const char *name,
				 bool from_glob);

/* Why @owner has no function @near->word.  @debug_file can be NULL. */
__checked struct error *explain_missing(const char *owner, const char *debug_file,
					const struct near_matches *near, const char *see);

__checked struct error *add_kernel_functions(struct targets *targets, const char *pattern,
					     const char *vmlinux);
__checked struct error *add_user_functions(struct targets *targets, const char *path,
					   const char *pattern);

/* Once all are known, choose between trampolines and kprobes. */
__checked struct error *choose_kernel_methods(struct targets *targets);

#endif /* BPFPMU_LIB_TARGETS_H */
