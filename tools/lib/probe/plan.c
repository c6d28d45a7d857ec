// SPDX-License-Identifier: GPL-2.0
/* From names to functions and rows.  See plan.h. */
#include <search.h>
#include <stdio.h>
#include <string.h>

#include <linux/kernel.h>

#include "plan.h"

#define MAX_NAMED	8

struct adding {
	struct probe_search search;
	struct probe_plan *plan;
	struct probe_file *file;
	const char *path;
	unsigned int uses;
	size_t matches;
};

struct numbered {
	const char *text;
	size_t number;
};

static int by_text(const void *left, const void *right)
{
	const struct numbered *a = left, *b = right;

	return strcmp(a->text, b->text);
}

/* The number of @text in @tree, which is @next if it is new there. */
static size_t number_of(void **tree, const char *text, size_t next)
{
	struct numbered *item = probe_alloc(1, sizeof(*item)), *found;

	*item = (struct numbered){ text, next };
	found = *(struct numbered **)probe_allocated(tsearch(item, tree, by_text));
	if (found != item)
		free(item);
	return found->number;
}

static void add_body(struct probe_search *search, const struct probe_symbol *symbol,
		     const char *name, bool from_glob)
{
	struct adding *adding = container_of(search, struct adding, search);
	struct probe_plan *plan = adding->plan;
	const char *whole = probe_format("%s:%s", adding->path, name);
	size_t number = number_of(&plan->by_name, whole, plan->functions.count);
	struct probe_function *function;

	if (number == plan->functions.count)
		*probe_append(&plan->functions) = (struct probe_function){
			.name = whole, .symbol = whole + strlen(adding->path) + 1,
			.from_glob = true,
		};

	function = &plan->functions.at[number];
	function->from_glob &= from_glob;
	function->uses |= adding->uses;
	*probe_append(&adding->file->bodies) = (struct probe_body){
		.address = symbol->address, .symbol = symbol, .function = number,
	};
	adding->matches++;
}

const char *probe_plan__add(struct probe_plan *plan, const struct probe_spec *spec,
			    unsigned int uses, const struct probe_image **lacking)
{
	struct adding adding = {
		.search = { .pattern = spec->name, .demangle = plan->demangle, .found = add_body },
		.plan = plan, .path = spec->place, .uses = uses,
	};
	struct probe_files files = {};
	const char *err = probe_locate(plan, spec->place, &files);

	*lacking = NULL;
	if (err)
		return err;

	for (size_t i = 0; i < files.count; i++) {
		adding.file = files.at[i];
		probe_search(&adding.search, &adding.file->image);
	}
	if (!adding.matches)
		*lacking = &files.at[0]->image;
	free(files.at);

	if (plan->functions.count > PROBE_MAX_FUNCTIONS)
		return probe_format("that is more than the limit of %d user functions\n%s",
				    PROBE_MAX_FUNCTIONS, "Narrow the globs.");
	return NULL;
}

static int by_address_and_function(const void *left, const void *right)
{
	const struct probe_body *a = left, *b = right;

	return probe_by_address(a, b) ?: (a->function > b->function) - (a->function < b->function);
}

static void check_bodies(struct probe_plan *plan, struct probe_file *file)
{
	struct probe_body *first = file->bodies.at, *end = first + file->bodies.count;
	const char *reason = NULL;

	probe_sort(&file->bodies, by_address_and_function);
	for (const struct probe_body *body = first; body < end; body++) {
		struct probe_function *function = &plan->functions.at[body->function];

		if (body == first || body->address != body[-1].address)
			reason = probe_check_body(&file->image, body->address);
		if (body->symbol->copy == PROBE_COLD)
			function->unprobeable = "it is a function's rare paths, and never called";
		if (!function->unprobeable)
			function->unprobeable = body->symbol->unprobeable ?: reason;
	}
}

static void drop_bodies(const struct probe_plan *plan, struct probe_file *file)
{
	struct probe_body *all = file->bodies.at;
	size_t kept = 0;

	for (size_t i = 0; i < file->bodies.count; i++) {
		if (!plan->functions.at[all[i].function].unprobeable &&
		    (!kept || by_address_and_function(&all[kept - 1], &all[i])))
			all[kept++] = all[i];
	}
	file->bodies.count = kept;
}

static void add_aliases(struct probe_function *function, const struct probe_image *image,
			const struct probe_symbol *own)
{
	for (size_t i = probe_first_from(&image->symbols, own->address);
	     i < image->symbols.count && image->symbols.at[i].address == own->address; i++) {
		const struct probe_symbol *alias = &image->symbols.at[i];
		const char *name = alias->name;
		bool wanted = alias->global && *name != '_' && strcmp(name, own->name);

		for (size_t j = 0; j < function->aliases.count; j++)
			wanted &= !!strcmp(name, function->aliases.at[j]);
		if (wanted)
			*probe_append(&function->aliases) = name;
	}
}

static void give_rows(struct probe_plan *plan, struct probe_file *file, void **rows, int first_row)
{
	struct probe_body *body = file->bodies.at, *end = body + file->bodies.count;

	while (body < end) {
		struct probe_body *alias;
		char *names = NULL;
		size_t size;
		FILE *list = probe_allocated(open_memstream(&names, &size));
		int row;

		for (alias = body; alias < end && alias->address == body->address; alias++)
			fprintf(list, "%zu ", alias->function);
		fclose(list);

		row = number_of(rows, probe_allocated(names), plan->nr_rows);
		for (; body < alias; body++) {
			struct probe_function *function = &plan->functions.at[body->function];

			body->row = first_row + row;
			if (row == plan->nr_rows)
				*probe_append(&function->rows) = body->row;
			add_aliases(function, &file->image, body->symbol);
		}
		plan->nr_rows += row == plan->nr_rows;
	}
}

/* One notice for each reason. */
static void name_the_left_out(const struct probe_plan *plan)
{
	const struct probe_function *first = plan->functions.at;
	const struct probe_function *end = first + plan->functions.count;
	void *reasons = NULL;

	for (const struct probe_function *one = first; one < end; one++) {
		const char *names = one->name;
		int count = 1;

		if (!one->unprobeable ||
		    number_of(&reasons, one->unprobeable, one - first) != (size_t)(one - first))
			continue;

		for (const struct probe_function *other = one + 1; other < end; other++) {
			if (!strcmp(other->unprobeable ?: "", one->unprobeable) &&
			    count++ < MAX_NAMED)
				names = probe_format("%s, %s", names, other->symbol);
		}
		if (count > MAX_NAMED)
			names = probe_format("%s and %d more", names, count - MAX_NAMED);
		plan->notice(probe_format("left out %s: %s", names, one->unprobeable));
	}
}

const char *probe_plan__finish(struct probe_plan *plan, int first_row)
{
	const struct probe_function *refused = NULL;
	void *rows = NULL;

	for (size_t i = 0; i < plan->files.count; i++)
		check_bodies(plan, plan->files.at[i]);
	for (size_t i = 0; i < plan->files.count; i++) {
		drop_bodies(plan, plan->files.at[i]);
		give_rows(plan, plan->files.at[i], &rows, first_row);
	}

	for (size_t i = 0; i < plan->functions.count && !refused; i++) {
		const struct probe_function *function = &plan->functions.at[i];

		if (function->unprobeable && (!function->from_glob || !plan->nr_rows))
			refused = function;
	}
	if (refused)
		return probe_format("%s cannot be probed: %s\nTry a caller.", refused->name,
				    refused->unprobeable);
	if (first_row + plan->nr_rows > USHRT_MAX)
		return "those functions have too many copies\nNarrow the globs.";

	name_the_left_out(plan);
	for (size_t i = 0; i < plan->files.count; i++) {
		probe_choose_sites(plan->files.at[i], plan->sees_unwinding);
		plan->nr_sites += plan->files.at[i]->sites.count;
	}
	return NULL;
}
