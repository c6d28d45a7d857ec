// SPDX-License-Identifier: GPL-2.0
/* A cause of "bpfpmu why", for a reader.  See print.h. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lib/output.h"
#include "why/arguments.h"
#include "why/print.h"

#define SYMBOL_WIDTH	34

/* The wrappers that SYSCALL_DEFINE makes say nothing new. */
static int frames_to_show(const struct place *place)
{
	for (int i = 0; i < place->depth; i++) {
		if (!strncmp(place->frames[i].function, "__do_sys_", 9))
			return i + 1;
	}
	return place->depth;
}

/* The first frame ends the present line.  Unless @all, it stands for those around it. */
static void print_place(__u64 address, const struct place *place, bool all)
{
	int depth = frames_to_show(place);

	if (!depth)
		out_text(symbol_text(address) ?: "code without a name", 0);
	for (int i = 0; i < (all ? depth : !!depth); i++) {
		out(i ? "\n      inlined at " : "");
		out_text(place->frames[i].file, 0);
		out(":%d", place->frames[i].line);
		if (depth > 1) {
			out(" in ");
			out_text(place->frames[i].function, 0);
		}
	}
	out("\n");
}

/* The place's line, or with @context those around it too. */
static void print_source(const struct place *place, int context)
{
	int line = place->frames[0].line;
	bool changed = false, any = false;

	for (int i = line - context; place->depth && i <= line + context; i++) {
		char *text = source_line(place, i, &changed);

		if (!text)
			continue;
		if (context)
			out("    %c %5d%s", i == line ? '>' : ' ', i, *text ? "  " : "");
		else
			out("    ");
		out_text(text + (context ? 0 : strspn(text, " ")), 0);
		out("\n");
		any |= changed;
		free(text);
	}
	if (any)
		out("    (The source file may have changed since it was compiled.)\n");
}

static char *name_of(const struct link *link)
{
	return format_string(link->function->module ? "%s%s [%s]" : "%s%s",
			     link->certain ? "" : "? ", link->function->name,
			     link->function->module);
}

static char *outcome_of(const struct link *link)
{
	char *result = format_string("%s", result_text(link) ?: ""), *both;

	if (!link->wrote)
		return result;

	both = format_string("%s%swrote %s", result, *result ? ", " : "", error_text(link->wrote));
	free(result);
	return both;
}

static void print_links(const struct why_report *report, const struct chain *chain)
{
	char *names[MAX_LINKS], *outcomes[MAX_LINKS];
	int name_width = 0, outcome_width = 0;

	for (int i = 0; i < chain->nr_links; i++) {
		names[i] = name_of(&chain->links[i]);
		outcomes[i] = outcome_of(&chain->links[i]);
		name_width = MAX(name_width, (int)strlen(names[i]));
		outcome_width = MAX(outcome_width, (int)strlen(outcomes[i]));
	}

	for (int i = 0; i < chain->nr_links; i++) {
		__u64 call = chain->links[i].call;
		struct place place = call ? locate(call) : (struct place){};

		out("  ");
		out_text(names[i], name_width + 2);
		out_text(outcomes[i], call ? outcome_width + 2 : 0);
		if (call)
			print_place(call, &place, false);
		else
			out("\n");
		if (report->source)
			print_source(&place, SOURCE_CONTEXT);
		free(names[i]);
		free(outcomes[i]);
	}
}

static void print_branches(const struct chain *chain)
{
	if (!chain->path_length) {
		out("None of the branches were left in the record.\n");
		return;
	}

	out("%s branches%s", chain->whole ? "All the" : "The last",
	    chain->doubt == DOUBT_FILTER ? "" : " of ");
	if (chain->doubt != DOUBT_FILTER)
		out_text(chain->links[chain->nr_links - 1].function->name, 0);
	out(", oldest first:\n");

	for (int i = 0; i < chain->path_length; i++) {
		__u64 from = whole_address(chain->path[i].from);
		bool returns = !chain->path[i].to || chain->doubt == DOUBT_FILTER;
		const char *nameless = returns ? "(return)" : "(no name)";
		struct place place = symbol_text(from) ? locate(from) : (struct place){};

		out("  ");
		out_text(symbol_text(from) ?: "(no name)", SYMBOL_WIDTH);
		out(" -> ");
		out_text(symbol_text(whole_address(chain->path[i].to)) ?: nameless,
			 place.depth ? SYMBOL_WIDTH + 1 : 0);
		if (place.depth)
			print_place(from, &place, true);
		else
			out("\n");
	}
}

static void print_arguments(const struct link *link)
{
	struct argument arguments[MAX_ARGUMENTS];
	int count = describe_arguments(link, arguments);

	if (!count)
		return;

	out("In ");
	out_text(link->function->name, 0);
	for (int i = 0; i < count; i++) {
		out(i ? ", " : "(");
		out_text(arguments[i].name, 0);
		out("=");
		out_text(arguments[i].value, 0);
	}
	out(")\n");
}

static void print_verdict(const struct why_report *report, const struct chain *chain)
{
	static const char * const doubts[] = {
		[DOUBT_SEVERAL] = "more than one way through the code fits what was seen",
		[DOUBT_STORED] = "the error was made before this call, and only fetched here",
		[DOUBT_NO_LINE] = "the compiler has kept no line for the condition",
		[DOUBT_NO_WAY] = "the code could not be followed further",
	};
	struct place place;

	if (chain->decided) {
		place = locate(chain->decided);
		out("Decided at ");
		print_place(chain->decided, &place, true);
		print_source(&place, report->source ? SOURCE_CONTEXT : 0);
		return;
	}

	out("No verdict: %s.\n", doubts[chain->doubt]);
	for (int i = 0; i < chain->nr_candidates; i++) {
		place = locate(chain->candidates[i]);
		out(i ? "Or " : "It may be ");
		print_place(chain->candidates[i], &place, false);
		print_source(&place, 0);
	}
}

void print_cause_as_text(const struct why_report *report, const struct cause *cause, bool brief)
{
	static const char * const methods[] = {
		"", " and the LBR", " and kprobes on conditions",
		", the LBR and kprobes on conditions",
	};
	const struct failure *failure = &cause->failure;
	const struct chain *chain = &cause->chain;

	out("\n%s, %llu time%s, first in ", error_text(failure->error), cause->count,
	    cause->count == 1 ? "" : "s");
	out_text(failure->comm, 0);
	if (failure->pid > 0)
		out(failure->tid == failure->pid ? " (pid %d)" : " (pid %d, thread %d)",
		    failure->pid, failure->tid);

	if (brief) {
		out(".  The same calls, before kprobes could tell the line.\n");
		return;
	}
	if (chain->doubt == DOUBT_FILTER) {
		out(".  ");
		print_branches(chain);
		return;
	}

	out(".  By the calls%s:\n", methods[chain->evidence]);
	print_links(report, chain);
	print_verdict(report, chain);
	print_arguments(&chain->links[chain->nr_links - 1]);
	if (report->branches)
		print_branches(chain);
}
