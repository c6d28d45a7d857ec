// SPDX-License-Identifier: GPL-2.0
/* The kernel's symbols.  See symbols.h. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols.h"

static struct symbol *symbols;
static size_t nr_symbols;

static void load_symbols(void)
{
	struct symbol sym;
	size_t room = 0;
	FILE *file;

	if (symbols)
		return;

	file = fopen("/proc/kallsyms", "r");
	if (!file)
		err(1, "cannot open /proc/kallsyms");
	while (fscanf(file, "%llx %*c %ms%*[^\n]", &sym.start, &sym.name) == 2) {
		if (nr_symbols == room) {
			room = 2 * room + 1024;
			symbols = reallocarray(symbols, room, sizeof(sym));
			if (!symbols)
				err(1, "cannot read /proc/kallsyms");
		}
		symbols[nr_symbols++] = sym;
	}
	fclose(file);

	if (!nr_symbols || !symbols[nr_symbols - 1].start)
		errx(1, "/proc/kallsyms hides its addresses\n"
			"Set the sysctl kernel.kptr_restrict to 1.");
}

const struct symbol *find_symbol(unsigned long long address)
{
	static const struct symbol unknown = { 0, "[unknown]" };
	const struct symbol *best = &unknown;

	load_symbols();
	for (size_t i = 0; i < nr_symbols; i++) {
		if (symbols[i].start <= address && symbols[i].start > best->start)
			best = &symbols[i];
	}
	return best;
}
