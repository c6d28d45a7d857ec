// SPDX-License-Identifier: GPL-2.0
/* Finding the kernel's functions to probe.  See targets.h. */
#include <fnmatch.h>
#include <string.h>

#include "lib/debug_files.h"
#include "lib/ftrace.h"
#include "lib/targets.h"

/* A trampoline is slow to attach, but it alone never loses a return. */
#define MAX_TRAMPOLINES	16

struct error *explain_unknown(const char *name, const char *vmlinux)
{
	struct near_matches near = { .word = name };
	int count;
	const struct ksym *all = ksyms(&count);

	if (strchr(name, ':'))
		return failure("the kernel has no function %s\n"
			       "A program's path needs a slash: ./%s", name, name);

	for (int i = 0; i < count; i++)
		near_consider(&near, all[i].name);
	return open_vmlinux(vmlinux) ?:
	       explain_missing("the kernel", vmlinux_path(), &near, "/proc/kallsyms");
}

/* Nothing tells which of several namesakes ftrace means, so it must mean all. */
static bool is_traceable(const struct ksym *sym)
{
	const struct ksym *end;
	int namesakes;

	for (sym = ksym_aliases(sym, &end); sym < end; sym++) {
		ksym_named(sym->name, &namesakes);
		if (count_traceable(sym->name) >= namesakes)
			return true;
	}
	return false;
}

static struct error *check_ftrace_list(void)
{
	if (count_traceable("") < 0)
		return failure("cannot read tracefs's available_filter_functions\n"
			       "Run this as root, with tracefs mounted on /sys/kernel/tracing.");
	return NULL;
}

struct error *add_kernel_functions(struct targets *targets, const char *pattern,
				   const char *vmlinux)
{
	bool glob = is_glob(pattern);
	struct error *err = ksyms_load() ?: glob ? check_ftrace_list() : NULL;
	int count, matches = 0, refused = 0;
	const struct ksym *all = ksyms(&count);

	for (const struct ksym *sym = all; sym < all + count && !err; sym++) {
		if ((glob ? fnmatch(pattern, sym->name, 0) : strcmp(pattern, sym->name)) ||
		    ksym_is_generated(sym) || (glob && strstr(sym->name, ".cold")))
			continue;

		matches++;
		if (glob && !is_traceable(sym))
			refused++;
		else
			err = add_site(targets, (struct site){ .method = BY_KPROBE, .sym = sym },
				       sym->name, glob);
	}

	if (err)
		return err;
	if (!matches && !glob)
		return explain_unknown(pattern, vmlinux);
	if (matches == refused)
		return failure("%s matches no kernel function that can be probed\nSee %s.", pattern,
			       ftrace_list_path());
	if (refused)
		notice("%s also matches %d functions that cannot be probed", pattern, refused);
	return NULL;
}

struct error *choose_kernel_methods(struct targets *targets)
{
	struct site *end = targets->sites + targets->nr_sites;
	int in_kernel = 0, namesakes;

	for (struct site *site = targets->sites; site < end; site++)
		in_kernel += !!site->sym;

	for (struct site *site = targets->sites; site < end; site++) {
		if (!site->sym)
			continue;

		if (in_kernel <= MAX_TRAMPOLINES && ksym_named(site->sym->name, &namesakes) &&
		    namesakes == 1 && find_btf_function(site->sym, &site->btf))
			site->method = BY_TRAMPOLINE;
		else if (!targets->functions[site->row].from_glob && !is_traceable(site->sym))
			return check_ftrace_list() ?:
			       failure("%s cannot be probed\n" CANNOT_PROBE_REMEDY,
				       site->sym->name);
	}
	return NULL;
}
