/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's functions.  None is known before ksyms_load(). */
#ifndef BPFPMU_LIB_KSYMS_H
#define BPFPMU_LIB_KSYMS_H

#include <probe/spec.h>

#include "lib/error.h"

/* A function in /proc/kallsyms. */
struct ksym {
	__u64 start;
	const char *name;
	const char *module;	/* NULL for the kernel itself; "bpf" for a program */
	const struct ksym *next_in_bucket;
};

/* Read the list, unless that has been done.  Fails if the addresses are hidden. */
__checked struct error *ksyms_load(void);

/* All of them, by address. */
const struct ksym *ksyms(int *count);

/* Read the list again, for the programs that have been loaded since. */
__checked struct error *ksyms_reload(void);

/* The function that holds @address, or NULL. */
const struct ksym *ksym_at(__u64 address);

/* The first of the @count functions of this name, or NULL.  @count can be NULL. */
const struct ksym *ksym_named(const char *name, int *count);

/*
 * The first of the names of @sym's function, such as __x64_sys_f and __do_sys_f.
 * The others follow it, up to @end.  BTF and ftrace each know only one of them.
 */
const struct ksym *ksym_aliases(const struct ksym *sym, const struct ksym **end);

/* The name without what a compiler adds to a copy, as in f.isra.0.  The caller frees it. */
char *ksym_source_name(const struct ksym *sym);

/* What kind of copy it is, if any. */
enum probe_copy ksym_copy(const struct ksym *sym);

/* Is it code that the kernel has generated: a BPF program or a trampoline? */
bool ksym_is_generated(const struct ksym *sym);

#endif /* BPFPMU_LIB_KSYMS_H */
