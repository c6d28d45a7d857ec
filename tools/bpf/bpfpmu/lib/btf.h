/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's types. */
#ifndef BPFPMU_LIB_BTF_H
#define BPFPMU_LIB_BTF_H

#include <bpf/btf.h>

#include "lib/ksyms.h"

#define MAX_REGISTER_ARGS	6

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

/*
 * Also for a compiler's copy, which returns what its original does, and whatever its arguments.
 * Returns false if BTF does not describe it, or may mean a namesake.
 */
bool find_btf_original(const struct ksym *sym, struct btf_function *function);

#endif /* BPFPMU_LIB_BTF_H */
