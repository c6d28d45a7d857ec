// SPDX-License-Identifier: GPL-2.0
/* Functions that the compiler has inlined.  See inlines.h. */
#include <string.h>

#include <dwarf.h>

#include "lib/error.h"
#include "lib/inlines.h"

#define MAX_SHOWN	4

struct callers {
	const char *callee;
	const char *names[MAX_SHOWN + 1];
	size_t count;
};

static bool has_enough(const struct callers *callers)
{
	return callers->count == ARRAY_SIZE(callers->names);
}

static bool is_named(Dwarf_Die *die, const char *name)
{
	Dwarf_Attribute attr;

	return !strcmp(dwarf_diename(die) ?: "", name) ||
	       !strcmp(dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attr)) ?: "",
		       name);
}

static bool has_inlined(Dwarf_Die *parent, const char *name)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && is_named(&die, name))
			return true;
		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    has_inlined(&die, name))
			return true;
	}
	return false;
}

static int consider(Dwarf_Die *function, void *data)
{
	struct callers *callers = data;
	const char *name;

	if (!dwarf_hasattr(function, DW_AT_low_pc) && !dwarf_hasattr(function, DW_AT_ranges))
		return DWARF_CB_OK;

	/* gcc splits a function, and may then inline one part into the other. */
	if (!has_inlined(function, callers->callee) || is_named(function, callers->callee))
		return DWARF_CB_OK;

	name = dwarf_diename(function) ?: "?";
	for (size_t i = 0; i < callers->count; i++) {
		if (!strcmp(callers->names[i], name))
			return DWARF_CB_OK;
	}
	callers->names[callers->count++] = name;
	return has_enough(callers) ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static const char *list_of(const struct callers *callers)
{
	const char *text = NULL;

	for (size_t i = 0; i < callers->count; i++)
		text = format_string("%s%s%s", text ?: "",
				     !i ? "" : i + 1 < callers->count ? ", " : " and ",
				     i < MAX_SHOWN ? callers->names[i] : "others");
	return text;
}

/* The walk is slow, and a misspelt name is not even among the strings. */
static bool may_have(Dwarf *dwarf, const char *name)
{
	const char *text;

	/* The shortest names are kept in place, as Go keeps all, and dwz moves some away. */
	if (strlen(name) < sizeof(unsigned long) || strchr(name, '.') || dwarf_getalt(dwarf))
		return true;

	for (size_t at = 0, length; (text = dwarf_getstring(dwarf, at, &length));
	     at += length + 1) {
		if (strstr(text, name))
			return true;
	}
	return false;
}

const char *inlined_into(const char *path, const char *name)
{
	struct callers callers = { .callee = name };
	Dwfl_Module *module = open_elf(path);
	Dwarf_Die *unit = NULL;
	unsigned long bias;
	const char *list;
	Dwarf *dwarf;

	if (!module)
		return NULL;

	dwarf = dwfl_module_getdwarf(module, &bias);
	if (dwarf && may_have(dwarf, name)) {
		while (!has_enough(&callers) && (unit = dwfl_module_nextcu(module, unit, &bias)))
			dwarf_getfuncs(unit, consider, &callers, 0);
	}
	list = list_of(&callers);
	close_elf(module);
	return list;
}

const char *inlined_beside(Dwfl_Module *module, unsigned long address, const char *name)
{
	struct callers callers = { .callee = name };
	unsigned long bias;
	Dwarf_Die *unit = unit_at(module, address, &bias);

	if (unit)
		dwarf_getfuncs(unit, consider, &callers, 0);
	return list_of(&callers);
}

void report_inlined(const char *name, const char *callers, bool split)
{
	if (split)
		notice("the start of %s %s inlined into %s, where calls that end early are %s",
		       name, callers ? "is" : "can be", callers ?: "its callers", "not seen");
	else if (callers)
		notice("%s is also inlined into %s, where its calls are not seen", name, callers);
}
