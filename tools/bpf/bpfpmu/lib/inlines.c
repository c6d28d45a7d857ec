// SPDX-License-Identifier: GPL-2.0
/* Functions that the compiler has inlined.  See inlines.h. */
#include <string.h>

#include "lib/debug_files.h"
#include "lib/inlines.h"

static int match_inline(Dwarf_Die *die, void *name)
{
	return dwarf_func_inline(die) > 0 && !strcmp(dwarf_diename(die) ?: "", name) ?
	       DWARF_CB_ABORT : DWARF_CB_OK;
}

bool is_inlined_in(const char *path, const char *name)
{
	Dwfl_Module *module = open_elf(path);
	Dwarf_Die *unit = NULL;
	const char *text;
	unsigned long bias;
	Dwarf *dwarf;

	dwarf = module ? dwfl_module_getdwarf(module, &bias) : NULL;
	if (!dwarf)
		return false;

	/* The walk is slow, and a misspelt name is not even among the strings. */
	for (size_t at = 0, length; (text = dwarf_getstring(dwarf, at, &length));
	     at += length + 1) {
		if (strstr(text, name))
			break;
	}
	/* The shortest names are kept in place. */
	if (!text && strlen(name) >= sizeof(unsigned long))
		return false;

	while ((unit = dwfl_module_nextcu(module, unit, &bias))) {
		if (dwarf_getfuncs(unit, match_inline, (void *)name, 0) > 0)
			return true;
	}
	return false;
}
