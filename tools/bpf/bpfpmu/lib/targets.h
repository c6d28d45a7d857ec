/* SPDX-License-Identifier: GPL-2.0 */
/* From the names and globs on the command line to functions that can be probed. */
#ifndef BPFPMU_LIB_TARGETS_H
#define BPFPMU_LIB_TARGETS_H

#include <search.h>

#include <probe/plan.h>

#include "lib/btf.h"
#include "lib/near.h"
#include "lib/session.h"

/* How a kernel function is probed.  Each way has a cost of its own. */
enum method {
	BY_TRAMPOLINE,
	BY_MULTI,		/* a trampoline too, but many share their programs */
	BY_KPROBE,
	NR_METHODS
};

/* A function in the kernel.  Namesakes and the compiler's copies share a row. */
struct site {
	int row;
	int cost_class;			/* see classify_sites() */
	bool part;			/* a call of it from its row goes on with that call */
	enum method method;
	const struct ksym *sym;
	struct btf_function btf;	/* unless it is BY_KPROBE */
};

/* What a name means: the calls of some rows, which other names can mean too. */
struct function {
	const char *name;
	bool from_glob;
	bool as_callee;			/* no word names it: see TARGETS_CALLEES */
	int *rows;
	int nr_rows;
	const char **aliases;		/* other names whose calls are among them */
	int nr_aliases;
};

/* The kernel's functions come first, and the number of each is also that of a row. */
struct targets {
	struct function *functions;
	int nr_functions;
	int nr_rows;
	struct site *sites;
	int nr_sites;
	struct probe_plan plan;		/* for those in user space */

	/* These are private. */
	unsigned int flags;
	struct hsearch_data rows_by_name;
	void *sites_by_address;
};

enum target_flags {
	/* Also whatever they may call: the rest of the kernel, or of their files. */
	TARGETS_CALLEES		= 1 << 0,
	/* Not the functions by which interrupts.h keeps interrupts out. */
	TARGETS_NO_INTERRUPTS	= 1 << 1,
};

/* Fails unless each word names something.  @vmlinux is as for open_vmlinux(). */
__checked struct error *find_targets(struct targets *targets, char **words, int nr_words,
				     unsigned int flags, const struct scope *scope,
				     const char *vmlinux);

/* The site at @sym's address, or NULL. */
const struct site *find_site(const struct targets *targets, const struct ksym *sym);

/* Whether the kernel's function @name is inlined, or just unknown. */
__checked struct error *explain_unknown(const char *name, const char *vmlinux);

#define CANNOT_PROBE_REMEDY	"Tracing is turned off for some of the kernel's code.  Try a caller."

/* The rest is between targets.c, targets_kernel.c and targets_user.c. */

struct function *new_function(struct targets *targets);

/* Gives @site the row of @name.  If its code has a row already, @name is an alias. */
__checked struct error *add_site(struct targets *targets, struct site site, const char *name,
				 bool from_glob);

/* Why @owner has no function @near->word.  @debug_file can be NULL. */
__checked struct error *explain_missing(const char *owner, const char *debug_file,
					const struct near_matches *near, const char *see);

__checked struct error *add_kernel_functions(struct targets *targets, const char *pattern,
					     const char *vmlinux);

__checked struct error *add_kernel_callees(struct targets *targets);

/* Once all are known, choose between trampolines and kprobes. */
__checked struct error *choose_kernel_methods(struct targets *targets);

struct probe_plan new_plan(const struct scope *scope);
__checked struct error *add_user_functions(struct targets *targets, const struct probe_spec *spec);
__checked struct error *add_user_callees(struct targets *targets, const struct probe_spec *spec);

/* Once the kernel's have their rows, put them among the functions. */
__checked struct error *finish_user_functions(struct targets *targets);

#endif /* BPFPMU_LIB_TARGETS_H */
