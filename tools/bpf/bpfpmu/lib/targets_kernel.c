// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the kernel's functions to probe.  See targets.h.
 *
 * A name means its calls, so it stands for every static function of that name, and for
 * the compiler's copies: f.isra.0 and f.constprop.0, which callers call in place of f, and
 * f.part.0, which is f without its first tests.  f.cold is only jumped to.
 */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/ftrace.h"
#include "lib/hazards.h"
#include "lib/inlines.h"
#include "lib/interrupts.h"
#include "lib/known.h"
#include "lib/multi.h"
#include "lib/programs.h"
#include "lib/source.h"
#include "lib/targets.h"

/* A trampoline with programs of its own is slow to attach, but says which calls it skips. */
#define MAX_TRAMPOLINES	16

#define MAX_NAMED	24
#define LINE_WIDTH	76

enum obstacle { NO_OBSTACLE, UNSAFE, NO_RETURN, KNOWN, INTERRUPT, UNTRACEABLE, NR_OBSTACLES };

static const char * const reasons[NR_OBSTACLES] = {
	[UNSAFE] = "a probe there can crash the kernel",
	[NO_RETURN] = "a call never returns",
	[KNOWN] = "every run of bpfpmu calibrates its probes there",
	[INTERRUPT] = "that is how interrupts come in, and they are left out",
	[UNTRACEABLE] = "the kernel does not allow a probe there",
};

struct matches {
	struct match {
		const struct ksym *sym;
		const char *row;
		enum obstacle obstacle;
	} *at;
	int count;
};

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

static enum obstacle hazard_of(const struct ksym *sym)
{
	return is_unsafe(sym) ? UNSAFE : never_returns(sym) ? NO_RETURN : NO_OBSTACLE;
}

static bool takes_a_kprobe(const struct ksym *sym)
{
	return is_traceable(sym) && !kprobes_refuse(sym);
}

static struct error *cannot_probe(const char *name, enum obstacle obstacle)
{
	return failure("%s cannot be probed: %s\nTry a %s.", name, reasons[obstacle],
		       obstacle == NO_RETURN || obstacle == INTERRUPT ?
		       "function that it calls" : "caller");
}

static struct error *refuse_hazard(const struct ksym *sym)
{
	if (ksym_copy(sym) == PROBE_COLD)
		return failure("%s is never called: it is the unlikely code of a function\nTry %s.",
			       sym->name, ksym_source_name(sym));

	return hazard_of(sym) ? cannot_probe(sym->name, hazard_of(sym)) : NULL;
}

/* A pattern that needs a copy's suffix to match gives that copy a row of its own. */
static const char *row_for(const struct ksym *sym, const char *pattern, bool glob)
{
	char *name = strchr(sym->name, '.') ? ksym_source_name(sym) : NULL;

	if (name && !(glob ? fnmatch(pattern, name, 0) : strcmp(pattern, name)))
		return name;
	free(name);
	return (glob ? fnmatch(pattern, sym->name, 0) : strcmp(pattern, sym->name)) ? NULL :
										      sym->name;
}

static struct matches find_matches(const char *pattern, bool glob)
{
	size_t literal = strcspn(pattern, "*?[\\");
	struct matches matches = {};
	int count;
	const struct ksym *all = ksyms(&count);

	for (const struct ksym *sym = all; sym < all + count; sym++) {
		const char *row;

		/* This runs for each name and each of the kernel's symbols. */
		if (literal && (*sym->name != *pattern || strncmp(sym->name, pattern, literal)))
			continue;

		row = ksym_is_generated(sym) ? NULL : row_for(sym, pattern, glob);
		if (!row || ksym_copy(sym) == PROBE_COLD)
			continue;
		matches.at = grow(matches.at, matches.count, sizeof(*matches.at));
		matches.at[matches.count++] = (struct match){ sym, row, hazard_of(sym) };
	}
	return matches;
}

/* The first @limit of those with the @obstacle, in lines.  @count gets how many have it. */
static char *list_names(const struct matches *matches, enum obstacle obstacle, int limit,
			int *count)
{
	char *text;
	size_t size;
	FILE *file = allocated(open_memstream(&text, &size));
	int column = LINE_WIDTH;

	*count = 0;
	for (const struct match *match = matches->at; match < matches->at + matches->count;
	     match++) {
		const struct ksym *sym = match->sym;
		bool wrap = column + strlen(sym->name) >= LINE_WIDTH;

		if (match->obstacle != obstacle || ++*count > limit)
			continue;
		column = (wrap ? 0 : column) + fprintf(file, "%c%s", wrap ? '\n' : ' ', sym->name);
		if (sym->module)
			column += fprintf(file, " [%s]", sym->module);
	}
	fclose(file);
	return text;
}

static void report_left_out_names(const char *pattern, const struct matches *matches,
				  enum obstacle obstacle)
{
	int count;
	const char *names = list_names(matches, obstacle, matches->count, &count);
	const char *head = format_string("%s leaves out %d function%s, as %s:", pattern, count,
					 count == 1 ? "" : "s", reasons[obstacle]);

	if (!count || detail(format_string("%s%s", head, names)))
		return;

	if (count <= MAX_NAMED || obstacle != UNTRACEABLE)
		notice("%s%s", head, names);
	else
		notice("%s%s\nand %d more, which -v names.", head,
		       list_names(matches, obstacle, MAX_NAMED, &(int){ 0 }), count - MAX_NAMED);
}

static struct error *add_match(struct targets *targets, const struct match *match, bool glob)
{
	return add_site(targets, (struct site){
		.method = BY_KPROBE, .sym = match->sym,
		.part = match->row != match->sym->name && ksym_copy(match->sym) == PROBE_PART,
	}, match->row, glob);
}

static bool is_kept_for_interrupts(const struct targets *targets, const struct ksym *sym)
{
	return targets->flags & TARGETS_NO_INTERRUPTS && is_interrupt_entry(sym->name);
}

static struct error *add_matches(struct targets *targets, const char *pattern, bool glob,
				 struct matches *matches)
{
	/* To read ftrace's list takes long, and a single function may do without. */
	bool ask_ftrace = glob || matches->count > 1;
	struct error *err = ask_ftrace ? ftrace_load() : NULL;
	int added = 0;

	for (struct match *match = matches->at; match < matches->at + matches->count && !err;
	     match++) {
		const struct ksym *sym = match->sym;

		if (glob && is_known_kernel_function(sym->name))
			match->obstacle = KNOWN;
		if (is_kept_for_interrupts(targets, sym))
			match->obstacle = INTERRUPT;
		if (!match->obstacle && ask_ftrace && !takes_a_kprobe(sym))
			match->obstacle = UNTRACEABLE;
		if (match->obstacle)
			continue;

		err = add_match(targets, match, glob);
		added++;
	}
	if (err)
		return err;
	if (!added && !glob)
		return cannot_probe(pattern, matches->at->obstacle);

	for (enum obstacle obstacle = UNSAFE; obstacle < NR_OBSTACLES; obstacle++)
		report_left_out_names(pattern, matches, obstacle);
	if (!added)
		return failure("%s matches no kernel function that can be probed\nSee %s.", pattern,
			       ftrace_list_path());
	return NULL;
}

struct error *add_kernel_functions(struct targets *targets, const char *pattern,
				   const char *vmlinux)
{
	struct error *err = ksyms_load() ?: open_vmlinux(vmlinux);
	bool glob = probe_is_glob(pattern);
	struct matches matches;
	const struct ksym *sym;

	if (err)
		return err;

	matches = find_matches(pattern, glob);
	if (!matches.count && !glob) {
		sym = ksym_named(pattern, NULL);
		return (sym ? refuse_hazard(sym) : NULL) ?: explain_unknown(pattern, vmlinux);
	}

	err = add_matches(targets, pattern, glob, &matches);
	free(matches.at);
	return err;
}

/* What our own probes call.  Each hit there would cost as much as a probe, and tell nothing. */
static const char * const own_callees[] = {
	/* To find a kprobe's function, and the preemption count. */
	"is_endbr", "copy_from_kernel_nofault*", "bpf_this_cpu_ptr",
	/* To read a counter through its driver. */
	"perf_event_read_local", "*pmu_read*", "intel_pmu_update", "x86_perf_event_update",
	"armpmu_event_update", "*_read_pmc", "cpu_clock_event_*", "local_clock",
	/* These lead to our program for a switch, and return with another task's calls in place. */
	"__traceiter_sched_switch", "__bpf_trace_sched_switch",
};

static bool is_no_callee(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(own_callees); i++) {
		if (!fnmatch(own_callees[i], name, 0))
			return true;
	}
	return is_known_kernel_function(name);
}

struct error *add_kernel_callees(struct targets *targets)
{
	int count, named = targets->nr_functions;
	const struct ksym *all = ksyms(&count);
	struct error *err = ftrace_load();

	for (const struct ksym *sym = all; sym < all + count && !err; sym++) {
		if (ksym_is_generated(sym) || !takes_a_kprobe(sym) || hazard_of(sym) ||
		    ksym_copy(sym) == PROBE_COLD || is_no_callee(sym->name) ||
		    is_kept_for_interrupts(targets, sym))
			continue;
		err = add_match(targets, &(struct match){ sym, row_for(sym, "*", true), 0 }, true);
	}

	for (int row = named; row < targets->nr_functions; row++)
		targets->functions[row].as_callee = true;
	return err;
}

/* Returns false if there is no debug file to ask. */
static bool find_inlined_calls(const struct ksym *sym, const char **callers)
{
	Dwfl_Module *dwarf = debug_file_of(sym->module)->dwarf;
	char *name = ksym_source_name(sym);

	*callers = dwarf ? inlined_beside(dwarf, address_in_dwarf(sym, sym->start), name) : NULL;
	free(name);
	return dwarf;
}

static void report_unseen_calls(const struct targets *targets, int row)
{
	const char *name = targets->functions[row].name, *callers = NULL;
	bool has_part = false, asked = true;

	for (int i = 0; i < targets->nr_sites; i++) {
		const struct site *site = &targets->sites[i];

		if (site->row != row)
			continue;
		has_part |= site->part;
		if (!callers)
			asked &= find_inlined_calls(site->sym, &callers);
	}

	report_inlined(name, callers, has_part && (callers || !asked));
}

/* To ask the debug file takes seconds, and a system call is never inlined. */
static bool may_be_inlined(const struct function *function)
{
	return !function->as_callee && strncmp(function->name, "__x64_sys_", 10);
}

/* For many functions, that would be a walk through most of the debug file. */
static void report_inlining(const struct targets *targets, bool few)
{
	/* A tree is slow enough to start as it is. */
	int named = 0, passed = 0, most = targets->flags & TARGETS_CALLEES ? 1 : MAX_TRAMPOLINES;

	for (int row = 0; row < targets->nr_functions; row++)
		named += !targets->functions[row].from_glob &&
			 may_be_inlined(&targets->functions[row]);

	for (int row = 0; row < targets->nr_functions; row++) {
		if (!may_be_inlined(&targets->functions[row]))
			continue;
		if (few || (!targets->functions[row].from_glob && named <= most))
			report_unseen_calls(targets, row);
		else
			passed++;
	}
	if (passed)
		notice("calls that the compiler has inlined are not seen; %s",
		       "give a few functions by name to learn of them");
}

/* BTF goes by name, and knows nothing of the arguments of a copy. */
static bool takes_a_trampoline(struct site *site)
{
	int namesakes;

	ksym_named(site->sym->name, &namesakes);
	if (namesakes != 1 || !find_btf_function(site->sym, &site->btf))
		return false;

	ksym_named(site->btf.name, &namesakes);
	return namesakes == 1;
}

/* A kprobe's program is never preempted.  But to run out of room for returns would be worse. */
static bool kprobes_lose_less(void)
{
	return programs_are_preempted() && has_kprobe_sessions() && !returns_need_a_pool();
}

struct error *choose_kernel_methods(struct targets *targets)
{
	struct site *end = targets->sites + targets->nr_sites;
	int *sites_in_row = xalloc(targets->nr_functions, sizeof(int));
	bool few = targets->nr_sites <= MAX_TRAMPOLINES;
	/* To make trampolines for the whole kernel takes far longer than a kprobe link. */
	bool multi = !few && !(targets->flags & TARGETS_CALLEES) && has_multi_links();
	bool only_kprobes = targets->nr_sites && kprobes_lose_less() && !ftrace_load();
	struct error *err;

	for (struct site *site = targets->sites; site < end; site++)
		sites_in_row[site->row]++;

	for (struct site *site = targets->sites; site < end; site++) {
		/* The probes of one call must be of one kind. */
		bool eligible = sites_in_row[site->row] == 1 && !only_kprobes;

		if (eligible && few && takes_a_trampoline(site) &&
		    !try_fexit(site->btf.id, site->btf.module_fd)) {
			site->method = BY_TRAMPOLINE;
			continue;
		}

		err = ftrace_load();
		if (err || !takes_a_kprobe(site->sym))
			return err ?: cannot_probe(site->sym->name, UNTRACEABLE);
		if (eligible && multi && takes_a_trampoline(site))
			site->method = BY_MULTI;
	}
	free(sites_in_row);

	report_inlining(targets, few);
	return NULL;
}
