// SPDX-License-Identifier: GPL-2.0
/* Finding a program's functions to probe.  See targets.h. */
#include <string.h>

#include <libiberty/demangle.h>

#include "lib/inlines.h"
#include "lib/targets.h"

/* For a larger glob, to look for inlined calls would be a walk through most of the DWARF. */
#define FEW_FUNCTIONS	16

/* The use of a function that a word names. */
#define NAMED		1

static char *demangle(const char *symbol)
{
	return cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
}

static void pass_notice(const char *text)
{
	notice("%s", text);
}

struct probe_plan new_plan(const struct scope *scope)
{
	return (struct probe_plan){
		.demangle = demangle, .notice = pass_notice,
		.pids = scope->pids, .nr_pids = scope->nr_pids, .all_processes = scope->all_tasks,
	};
}

static struct error *explain_lack(const struct probe_spec *spec, const struct probe_image *image)
{
	struct near_matches near = { .word = spec->name };

	if (probe_image__imports(image, spec->name))
		return failure("%s only calls %s, which is in a library\n%s", spec->place,
			       spec->name, "Give that library's path; ldd lists them.");

	for (size_t i = 0; i < image->symbols.count; i++) {
		char *name = probe_plain_name(&image->symbols.at[i], demangle);

		near_consider(&near, name);
		free(name);
	}
	return explain_missing(spec->place, image->debug_path, &near, "what nm -C and nm -CD list");
}

struct error *add_user_functions(struct targets *targets, const struct probe_spec *spec)
{
	const struct probe_image *lacking;
	const char *text = probe_plan__add(&targets->plan, spec, NAMED, &lacking);

	if (text)
		return failure("%s", text);
	return lacking ? explain_lack(spec, lacking) : NULL;
}

struct error *add_user_callees(struct targets *targets, const struct probe_spec *spec)
{
	struct probe_spec all = *spec;
	const struct probe_image *lacking;

	all.name = "*";
	if (probe_plan__add(&targets->plan, &all, 0, &lacking))
		return failure("%s has more than the limit of %d functions\n%s", spec->place,
			       PROBE_MAX_FUNCTIONS, "Use \"bpfpmu func\", and name the callees.");
	return NULL;
}

static void report_unseen_calls(const struct probe_plan *plan, const struct probe_file *file)
{
	const struct probe_body *body, *end = file->bodies.at + file->bodies.count;
	struct {
		const char *callers;
		bool split;
	} *found = xalloc(plan->functions.count, sizeof(*found));
	Dwfl_Module *module = NULL;
	unsigned long bias;

	for (body = file->bodies.at; body < end; body++) {
		const struct probe_symbol *symbol = body->symbol;

		if (!plan->functions.at[body->function].uses ||
		    (plan->functions.at[body->function].from_glob &&
		     plan->functions.count > FEW_FUNCTIONS))
			continue;

		found[body->function].split |= symbol->copy == PROBE_PART;
		if (!module && file->image.debug_path)
			module = open_elf(file->image.debug_path);
		if (module && !found[body->function].callers && dwfl_module_getelf(module, &bias))
			found[body->function].callers =
				inlined_beside(module, body->address + bias,
					       strndup(symbol->name, symbol->length));
	}

	for (size_t i = 0; i < plan->functions.count; i++)
		report_inlined(plan->functions.at[i].name, found[i].callers,
			       found[i].split && (found[i].callers || !module));
	if (module)
		close_elf(module);
	free(found);
}

struct error *finish_user_functions(struct targets *targets)
{
	struct probe_plan *plan = &targets->plan;
	const char *text = probe_plan__finish(plan, targets->nr_functions);

	if (text)
		return failure("%s", text);

	for (size_t i = 0; i < plan->files.count; i++)
		report_unseen_calls(plan, plan->files.at[i]);

	targets->nr_rows = targets->nr_functions + plan->nr_rows;
	for (size_t i = 0; i < plan->functions.count; i++) {
		const struct probe_function *user = &plan->functions.at[i];

		if (!user->unprobeable)
			*new_function(targets) = (struct function){
				.name = user->name, .from_glob = user->from_glob,
				.as_callee = !user->uses,
				.rows = user->rows.at, .nr_rows = user->rows.count,
				.aliases = user->aliases.at, .nr_aliases = user->aliases.count,
			};
	}
	return NULL;
}
