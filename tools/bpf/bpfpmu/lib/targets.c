// SPDX-License-Identifier: GPL-2.0
/* The list of functions to probe.  See targets.h. */
#include <string.h>

#include "bpf/calls.h"
#include "lib/inlines.h"
#include "lib/targets.h"

struct function *new_function(struct targets *targets)
{
	targets->functions = grow(targets->functions, targets->nr_functions,
				  sizeof(*targets->functions));
	targets->functions[targets->nr_functions] = (struct function){};
	return &targets->functions[targets->nr_functions++];
}

static bool add_row(struct function *function, int row)
{
	for (int i = 0; i < function->nr_rows; i++) {
		if (function->rows[i] == row)
			return false;
	}
	function->rows = grow(function->rows, function->nr_rows, sizeof(row));
	function->rows[function->nr_rows++] = row;
	return true;
}

static void add_alias(struct function *function, const char *name)
{
	function->aliases = grow(function->aliases, function->nr_aliases, sizeof(name));
	function->aliases[function->nr_aliases++] = name;
}

/* The row of @name, which is the next if there is none yet. */
static int row_named(struct targets *targets, const char *name)
{
	ENTRY *found, wanted = { (char *)name, (void *)(long)targets->nr_functions };
	int room = MAX_FUNCTIONS;

	if (targets->flags & TARGETS_CALLEES)
		ksyms(&room);
	if (!targets->rows_by_name.size)
		allocated(hcreate_r(2 * room, &targets->rows_by_name) ? targets : NULL);
	hsearch_r(wanted, ENTER, &found, &targets->rows_by_name);
	return (long)found->data;
}

struct site_key {
	__u64 address;
	int number;
};

const struct site *find_site(const struct targets *targets, const struct ksym *sym)
{
	struct site_key **found = tfind(&sym->start, &targets->sites_by_address, compare_u64);

	return found ? &targets->sites[(*found)->number] : NULL;
}

struct error *add_site(struct targets *targets, struct site site, const char *name, bool from_glob)
{
	const struct site *old = find_site(targets, site.sym);
	struct function *function;
	struct site_key *key;

	/* A system call has three names, and a glob is to show one. */
	if (old && from_glob)
		return NULL;

	site.row = row_named(targets, name);
	if (site.row == MAX_FUNCTIONS && !(targets->flags & TARGETS_CALLEES))
		return failure("that is more than the limit of %d functions in the kernel\n%s",
			       MAX_FUNCTIONS, "Narrow the globs.");
	if (site.row == targets->nr_functions)
		*new_function(targets) = (struct function){ .name = name, .from_glob = true };

	function = &targets->functions[site.row];
	function->from_glob &= from_glob;
	if (old) {
		if (add_row(function, old->row)) {
			add_alias(function, targets->functions[old->row].name);
			add_alias(&targets->functions[old->row], name);
		}
		return NULL;
	}

	add_row(function, site.row);
	targets->sites = grow(targets->sites, targets->nr_sites, sizeof(site));
	key = xalloc(1, sizeof(*key));
	*key = (struct site_key){ site.sym->start, targets->nr_sites };
	allocated(tsearch(key, &targets->sites_by_address, compare_u64));
	targets->sites[targets->nr_sites++] = site;
	return NULL;
}

struct error *explain_missing(const char *owner, const char *debug_file,
			      const struct near_matches *near, const char *see)
{
	const char *name = near->word;
	const char *callers = debug_file ? inlined_into(debug_file, name) : NULL;

	if (callers)
		return failure("%s is inlined into %s, so %s has no entry to probe%s\n"
			       "Try a caller.", name, callers, owner, near_list(near));

	return failure("%s has no function %s%s\nSee %s.%s", owner, name, near_list(near), see,
		       debug_file ? "" :
		       "  Without a debug file there is no telling if it is inlined.");
}

/* A uprobe is the kernel's work, which would be among the callees. */
static struct error *add_callees(struct targets *targets, const struct probe_spec *specs, int count)
{
	struct error *err = NULL;

	if (targets->nr_sites && targets->plan.functions.count)
		return usage_error("a tree is either of the kernel or of user space\n%s",
				   "Trace the two apart.");
	if (targets->nr_sites)
		return add_kernel_callees(targets);

	for (int i = 0; i < count && !err; i++)
		err = add_user_callees(targets, &specs[i]);
	return err;
}

struct error *find_targets(struct targets *targets, char **words, int nr_words, unsigned int flags,
			   const struct scope *scope, const char *vmlinux)
{
	struct probe_spec *specs = xalloc(nr_words, sizeof(*specs));
	struct error *err = NULL;

	/* A forgotten "--" is the mistake to name, whatever else is wrong. */
	for (int i = 0; i < nr_words; i++) {
		if (!probe_spec__parse(&specs[i], words[i]) || specs[i].at_return)
			return usage_error("'%s' is not a function\n%s  %s", words[i],
					   "Write a kernel function, a glob or PATH:SYMBOL.",
					   "A command goes after --.");
	}

	*targets = (struct targets){ .plan = new_plan(scope), .flags = flags };
	for (int i = 0; i < nr_words && !err; i++) {
		if (specs[i].type == PROBE_USER)
			err = add_user_functions(targets, &specs[i]);
		else
			err = add_kernel_functions(targets, words[i], vmlinux);
	}
	if (!err && flags & TARGETS_CALLEES)
		err = add_callees(targets, specs, nr_words);
	return err ?: choose_kernel_methods(targets) ?: finish_user_functions(targets);
}
