/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's symbols, as /proc/kallsyms had them at the first call. */
#ifndef PMU_SYMBOLS_H
#define PMU_SYMBOLS_H

#include <stdbool.h>

struct symbol {
	unsigned long long start;
	char *name;
};

/* The last symbol at or below @address, or one called "[unknown]". */
const struct symbol *find_symbol(unsigned long long address);

#endif /* PMU_SYMBOLS_H */
