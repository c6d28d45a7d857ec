/* SPDX-License-Identifier: GPL-2.0 */
/* What the running kernel has: its symbols, its types, and its features. */
#ifndef BPFPMU_KERNEL_H
#define BPFPMU_KERNEL_H

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "at_probe.h"
#include "util.h"

/* A function in /proc/kallsyms. */
struct ksym {
	__u64 start;
	const char *name;
	const char *module;	/* NULL for the kernel itself; "bpf" for a program */
	const struct ksym *next_in_bucket;
};

/* All of them, by address.  Exits if their addresses are hidden. */
const struct ksym *ksyms(int *count);

/* Read the list again, for the programs that have been loaded since. */
void ksyms_reload(void);

/* The function that holds @address, or NULL. */
const struct ksym *ksym_at(__u64 address);

/* The first of the @count functions of this name, or NULL.  @count can be NULL. */
const struct ksym *ksym_named(const char *name, int *count);

/*
 * The first of the names of @sym's function, such as __x64_sys_f and __do_sys_f.
 * The others follow it, up to @end.  BTF and ftrace each know only one of them.
 */
const struct ksym *ksym_aliases(const struct ksym *sym, const struct ksym **end);

/* Is it code that the kernel has generated: a BPF program or a trampoline? */
bool ksym_is_generated(const struct ksym *sym);

/* NULL if the kernel has none. */
struct btf *kernel_btf(void);

bool kernel_has_type(const char *name, int kind);

/* A function, as a tracing program needs to know it. */
struct btf_function {
	const struct btf *btf;
	const struct btf_type *proto;
	int id;
	const char *name;	/* which can be that of an alias */
	int module_fd;		/* its module's BTF, or 0 */
};

/* Returns false if BTF does not describe it, or a trampoline cannot pass its arguments. */
bool find_btf_function(const struct ksym *sym, struct btf_function *function);

/* How many times ftrace lists the name, or -1 if there is no list. */
int count_traceable(const char *name);

/* The hits that did not run the program @fd, as their CPU was in a program already. */
__u64 count_skipped(int fd);

/* Does a program that calls the helper load?  Returns 0 or -errno. */
int try_helper(enum bpf_func_id helper);

/* Does bpf_get_branch_snapshot() take BPF_F_BRANCH_AT_PROBE? */
bool kernel_has_at_probe(void);

#endif /* BPFPMU_KERNEL_H */
