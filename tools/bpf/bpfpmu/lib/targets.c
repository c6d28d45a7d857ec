// SPDX-License-Identifier: GPL-2.0
/* The list of functions to probe.  See targets.h. */
#include <string.h>

#include "bpf/calls.h"
#include "lib/inlines.h"
#include "lib/targets.h"

bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

struct error *add_site(struct targets *targets, struct site site, const char *name, bool from_glob)
{
	/* An alias, or a function that two of the words name. */
	for (const struct site *old = targets->sites; old < targets->sites + targets->nr_sites;
	     old++) {
		if (site.sym ? old->sym && old->sym->start == site.sym->start :
			       old->path && old->offset == site.offset &&
			       !strcmp(old->path, site.path))
			return NULL;
	}

	for (site.row = 0; site.row < targets->nr_functions; site.row++) {
		if (!strcmp(targets->functions[site.row].name, name))
			break;
	}
	if (site.row == MAX_FUNCTIONS)
		return failure("that is more than the limit of %d functions\nNarrow the globs.",
			       MAX_FUNCTIONS);
	if (site.row == targets->nr_functions) {
		targets->functions = grow(targets->functions, site.row, sizeof(struct function));
		targets->functions[targets->nr_functions++] = (struct function){ name, from_glob };
	}

	targets->sites = grow(targets->sites, targets->nr_sites, sizeof(site));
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

/* The colon of PATH:SYMBOL, or NULL for a kernel function. */
static const char *find_colon(const char *word)
{
	const char *slash = strrchr(word, '/');

	return slash ? strchr(slash, ':') : NULL;
}

static struct error *check_word(const char *word)
{
	const char *colon = find_colon(word);

	if (!*word || (strchr(word, '/') && (!colon || !colon[1])))
		return usage_error("'%s' is not a function\n%s  A command goes after --.", word,
				   "Write a kernel function, a glob or PATH:SYMBOL.");
	return NULL;
}

struct error *find_targets(struct targets *targets, char **words, int nr_words,
			   const char *vmlinux)
{
	struct error *err = NULL;

	/* A forgotten "--" is the mistake to name, whatever else is wrong. */
	for (int i = 0; i < nr_words && !err; i++)
		err = check_word(words[i]);

	*targets = (struct targets){};
	for (int i = 0; i < nr_words && !err; i++) {
		const char *colon = find_colon(words[i]);

		if (colon)
			err = add_user_functions(targets, strndup(words[i], colon - words[i]),
						 colon + 1);
		else
			err = add_kernel_functions(targets, words[i], vmlinux);
	}
	return err ?: choose_kernel_methods(targets);
}
