// SPDX-License-Identifier: GPL-2.0
/* The function that "bpfpmu why" is about.  See function.h. */
#include <string.h>

#include "cli/options.h"
#include "lib/targets.h"
#include "why/function.h"

const struct ksym *find_function(const char *name)
{
	const struct ksym *function;
	int namesakes;

	if (strpbrk(name, "/*?["))
		die_usage("why takes one kernel function, not '%s'", name);

	or_die(ksyms_load());
	function = ksym_named(name, &namesakes);
	if (!function)
		die(explain_unknown(name, options.vmlinux));
	if (namesakes > 1)
		die(failure("the kernel has %d functions called %s\n"
			    "Try a caller whose name is unique.", namesakes, name));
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
