/* SPDX-License-Identifier: GPL-2.0 */
/* The arguments and the result of a link, as text. */
#ifndef BPFPMU_WHY_ARGUMENTS_H
#define BPFPMU_WHY_ARGUMENTS_H

#include "why/chain.h"

struct argument {
	const char *name;
	char value[96];
};

/* Returns how many; none if BTF does not describe the function, as with a compiler's copy. */
int describe_arguments(const struct link *link, struct argument arguments[MAX_ARGUMENTS]);

/* An errno's name, NULL, true, false or a number; or a null pointer if it is not known. */
const char *result_text(const struct link *link);

/* "EINVAL", or "errno N".  Valid until the next call. */
const char *error_text(int error);

#endif /* BPFPMU_WHY_ARGUMENTS_H */
