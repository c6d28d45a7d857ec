// SPDX-License-Identifier: GPL-2.0
/* The function that "bpfpmu why" is about.  See function.h. */
#include <string.h>

#include "cli/options.h"
#include "lib/debug_files.h"
#include "lib/targets.h"
#include "lib/targets_kernel.h"
#include "why/function.h"

/* Such as f.isra.0, or NULL. */
static const struct ksym *find_copy(const char *name)
{
	size_t length = strlen(name);
	int count;
	const struct ksym *all = ksyms(&count);

	for (const struct ksym *sym = all; sym < all + count; sym++) {
		if (!strncmp(sym->name, name, length) && sym->name[length] == '.' &&
		    ksym_copy(sym) != PROBE_COLD)
			return sym;
	}
	return NULL;
}

const struct ksym *find_function(const char *name)
{
	const struct ksym *function, *copy;
	int namesakes;

	if (strpbrk(name, "/*?["))
		die_usage("why takes one kernel function, not '%s'", name);

	or_die(ksyms_load() ?: open_vmlinux(options.vmlinux));
	function = ksym_named(name, &namesakes);
	copy = find_copy(name);
	if (!function && copy)
		die(failure("the compiler has made %s of %s, and BTF does not describe that\n"
			    "Try a caller.", copy->name, name));
	if (!function)
		die(explain_unknown(name, options.vmlinux));
	if (namesakes > 1)
		die(failure("the kernel has %d functions called %s\n"
			    "Try a caller whose name is unique.", namesakes, name));
	or_die(refuse_hazard(function));

	report_inlined_calls(function);
	if (copy)
		notice("%s also has a copy, %s, and calls that go straight there are not seen",
		       name, copy->name);
	return function;
}

bool returns_int(const struct ksym *function, struct btf_function *btf)
{
	const struct btf_type *type;

	if (!find_btf_function(function, btf) && !btf->proto)
		die(failure("BTF does not say what %s returns\n%s", function->name,
			    kernel_btf() ?
			    "It may be a compiler's copy, or assembly.  Try a caller." :
			    "Use a kernel with CONFIG_DEBUG_INFO_BTF."));

	/* void does not resolve, and gives NULL. */
	type = btf__type_by_id(btf->btf, btf__resolve_type(btf->btf, btf->proto->type));
	if (type && (btf_is_ptr(type) || (btf_is_int(type) && type->size == sizeof(long))))
		return false;
	if (type && btf_is_int(type) && type->size == sizeof(int) &&
	    (btf_int_encoding(type) & BTF_INT_SIGNED))
		return true;

	die(failure("%s returns %s, which is no errno\n"
		    "Try a caller that returns an int, a long or a pointer.",
		    function->name, type ? btf__name_by_offset(btf->btf, type->name_off) : "void"));
}
