// SPDX-License-Identifier: GPL-2.0
/* bpfpmu diff: did my change make it cheaper? */
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "diff/print.h"

#define EXIT_REGRESSION	1

static const char usage[] =
	"Usage: bpfpmu diff [OPTION...] OLD NEW\n"
	"Compare two results of func, tree or stat, as --json has written them.  The exit\n"
	"status is 1 for a regression past --fail-above, and 2 for any trouble.\n";

static const char *wanted_events, *flame_graph;
static double limit = INFINITY;

static void add_events(char *list)
{
	append_to_list(&wanted_events, list);
}

static void set_limit(char *text)
{
	limit = parse_percent("--fail-above", text);
}

static const struct option_spec own_options[] = {
	{ 'e', "event", "EVENTS", "compare only these", .parse = add_events },
	{ 0, "fail-above", "PERCENT", "exit with 1 if a cost has risen by more",
	  .parse = set_limit },
	{ 0, "flamegraph", "FILE", "draw the difference too, in SVG", .text = &flame_graph },
	{ 0, "top", "N", "only the N largest changes", .parse = set_top },
	{ }
};

/* Instructions are the steadiest, and so come first. */
static int by_use(const void *left, const void *right)
{
	const char * const *a = left, * const *b = right;

	return !!strstr(*b, "instructions") - !!strstr(*a, "instructions") ?: strcmp(*a, *b);
}

static const char **events_of(const struct input *input, int *count)
{
	const char **names = NULL, *name;
	json_t *unused;

	*count = 0;
	json_object_foreach(json_object_get(input->first_row, "events"), name, unused) {
		names = grow(names, *count, sizeof(name));
		names[(*count)++] = name;
	}
	qsort(names, *count, sizeof(name), by_use);
	return names;
}

static const char *list_events(const struct input *input)
{
	const char *list = NULL;
	int count;
	const char **names = events_of(input, &count);

	for (int i = 0; i < count; i++)
		append_to_list(&list, names[i]);
	return list;
}

/* A name can have commas of its own, as in cpu/event=0x3c,umask=0/. */
static const char *event_at(const struct input *input, const char *text)
{
	int count;
	const char **names = events_of(input, &count);

	for (int i = 0; i < count; i++) {
		size_t length = strlen(names[i]);

		if (!strncmp(text, names[i], length) && (!text[length] || text[length] == ','))
			return names[i];
	}
	die_usage("%s has no event '%.*s'\nIt has %s.", input->path, (int)strcspn(text, ","), text,
		  list_events(input));
}

static void choose_events(struct entries *entries, const struct input *old, const struct input *new)
{
	if (!wanted_events) {
		if (strcmp(list_events(old), list_events(new)))
			die_usage("the files are of other events: %s has %s, and %s has %s\n%s",
				  old->path, list_events(old), new->path, list_events(new),
				  "Repeat a run with the same -e, or give diff -e for those of both.");
		entries->event_names = events_of(old, &entries->nr_events);
	}

	for (const char *rest = wanted_events; rest; rest = *rest ? rest + 1 : NULL) {
		const char *name = event_at(old, rest);

		event_at(new, name);
		entries->event_names = grow(entries->event_names, entries->nr_events, sizeof(name));
		entries->event_names[entries->nr_events++] = name;
		rest += strlen(name);
	}
}

/* A key that one of them is too old to have says nothing. */
static bool differ_in(const struct input *old, const struct input *new, const char *key)
{
	const json_t *a = json_object_get(old->first_row, key);
	const json_t *b = json_object_get(new->first_row, key);

	return a && b && !json_equal(a, b);
}

static void check_alike(const struct input *old, const struct input *new)
{
	if (old->kind != new->kind)
		die_usage("%s is of %s, and %s of %s\nCompare two results of one command.",
			  old->path, kind_names[old->kind], new->path, kind_names[new->kind]);
	if (differ_in(old, new, "raw"))
		die_usage("only one of the files was made with --raw\nRepeat it without.");
	if (differ_in(old, new, "interrupts_excluded"))
		notice("only one of the files was made with --exclude-interrupts");
	if (differ_in(old, new, "cpu_model"))
		notice("the files are from different CPUs, whose counts can differ by themselves");
}

static void check_shared(const struct entries *entries, const struct input *old,
			 const struct input *new)
{
	bool in_old = false, in_new = false;

	for (int i = 0; i < entries->count; i++) {
		const struct entry_side *sides = entries->at[i]->sides;

		if (sides[OLD].present && sides[NEW].present)
			return;
		in_old |= sides[OLD].present;
		in_new |= sides[NEW].present;
	}
	if (!in_old || !in_new)
		die_usage("%s has no call%s\nSee that the command makes some.",
			  in_old ? new->path : old->path,
			  entries->kind == OF_TREE ? " of a root" : "");
	die_usage("%s and %s have no %s in common\nCompare two runs with the same arguments.",
		  old->path, new->path, entries->kind == OF_STAT ? "row" :
		  entries->kind == OF_TREE ? "root" : "called function");
}

/* Returns the exit status. */
static int judge(const struct entries *entries, const struct changes *changes)
{
	const struct change *uncounted = NULL;
	bool blind = false;
	int status = 0;

	for (const struct change *change = changes->at; change < changes->at + changes->count;
	     change++) {
		blind |= stands_out(change) && isnan(change->noise);
		if (change->verdict == IS_UNCOUNTED && change->figure != BY_SELF)
			uncounted = change;
		if (!is_regression(change, limit))
			continue;

		notice("%s has risen by more than %g%%: the %s of %s, from %.1f to %.1f",
		       change->entry->name, limit, figure_names[change->figure],
		       entries->event_names[change->event], change->values[OLD],
		       change->values[NEW]);
		status = EXIT_REGRESSION;
	}

	if (blind)
		notice("a change whose noise is not given may be noise: it rests on one %s.\n%s",
		       entries->kind == OF_STAT ? "run" : "call",
		       "Put several runs into each file, one after the other.");
	if (uncounted && isfinite(limit) && !status)
		die_usage("%s was not counted for %s, which so cannot pass\n%s",
			  entries->event_names[uncounted->event], uncounted->entry->name,
			  "Repeat the run, or give diff -e for the other events.");
	return status;
}

static void check_output(const char *path)
{
	struct stat output, input;

	for (int i = 0; path && i < options.nr_words && !stat(path, &output); i++) {
		if (!stat(options.words[i], &input) && S_ISREG(input.st_mode) &&
		    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
			die_usage("%s is one of the files to compare\nWrite to another.", path);
	}
}

int diff_main(int argc, char **argv)
{
	struct entries entries = {};
	struct changes changes;
	struct input old, new;

	/* No failure is to pass for a regression. */
	failure_status = EXIT_USAGE;
	parse_options(argc, argv, 0, own_options, usage);
	if (options.nr_words != NR_SIDES)
		die_usage("diff needs two files, the old and the new\nSee \"bpfpmu diff --help\".");
	check_output(options.output);
	check_output(flame_graph);
	if (flame_graph)
		or_die(output_check_second(flame_graph, options.output));

	old = read_input(options.words[OLD]);
	new = read_input(options.words[NEW]);
	check_alike(&old, &new);
	entries.kind = old.kind;
	choose_events(&entries, &old, &new);
	add_side(&entries, OLD, &old);
	add_side(&entries, NEW, &new);
	check_shared(&entries, &old, &new);
	changes = find_changes(&entries);

	or_die(output_open(options.output, false, NULL));
	print_changes(&entries, &changes, limit);
	or_die(output_flush());
	if (flame_graph)
		or_die(draw_changes(&entries, &changes, flame_graph));
	return judge(&entries, &changes);
}
