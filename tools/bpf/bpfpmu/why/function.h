/* SPDX-License-Identifier: GPL-2.0 */
/* The function that "bpfpmu why" is about. */
#ifndef BPFPMU_WHY_FUNCTION_H
#define BPFPMU_WHY_FUNCTION_H

#include "lib/btf.h"

/* Exits unless the kernel has just one of that name. */
const struct ksym *find_function(const char *name);

/* Fills in @btf.  Exits unless the function returns an int, a long or a pointer. */
bool returns_int(const struct ksym *function, struct btf_function *btf);

#endif /* BPFPMU_WHY_FUNCTION_H */
