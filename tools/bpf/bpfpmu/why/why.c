// SPDX-License-Identifier: GPL-2.0
/* bpfpmu why: where did this error begin, and which line decided on it? */
#include "cli/commands.h"
#include "cli/options.h"
#include "lib/arch.h"
#include "lib/gaps.h"
#include "lib/programs.h"
#include "why/errnos.h"
#include "why/print.h"
#include "why/recorder.h"
#include "why/search.h"
#include "why/watch.h"

#define DRAIN_MS	20
#define FEW_ROOTS	4

static const char usage[] =
	"Usage: bpfpmu why [OPTION...] SYSCALL|FUNC... [-- COMMAND...]\n"
	"When a system call or a kernel function returns an error, show the calls down to\n"
	"where it began, and the line that decided.  A FUNC can be a glob.  Without COMMAND\n"
	"or -p, in all tasks until Ctrl-C.\n";

static struct roots roots;
static struct why_report settings = { .roots = &roots };
static const char *branches;
static bool shallow;

static const struct option_spec own_options[] = {
	{ 0, "errno", "NAME", "only this error", .text = &settings.only_error },
	{ 0, "source", NULL, "show the lines around each step", .flag = &settings.source },
	{ 0, "shallow", NULL, "put no probes on callees", .flag = &shallow },
	{ 0, "branches", "KINDS", "list these branches, as for perf record -j", .text = &branches },
	{ }
};

static const struct counter *recorder;
static struct run run;

/* Over the whole session. */
static struct {
	__u64 calls, untraced, unrecorded, skipped;
	bool open;		/* more than one way fits the only cause */
} seen;

static bool sees_calls_of(const struct ksym *function)
{
	return has_probe(&roots, function);
}

static void watch_roots(void)
{
	const struct targets *targets = &roots.targets;

	for (int i = 0; roots.count <= FEW_ROOTS && i < targets->nr_sites; i++) {
		if (roots.cookies[i].word && roots.cookies[i].root != NO_ROOT)
			watch_function(targets->sites[i].sym);
	}
}

static void explain_gaps(void)
{
	if (recorder)
		report_cpus_left_out(recorder);
	if (seen.unrecorded)
		notice("%llu calls failed where our branches were not being recorded",
		       seen.unrecorded);
	if (seen.untraced)
		notice("%llu calls failed when there was no room for their traces\n"
		       "Narrow it with --errno, or with -p.", seen.untraced);
	if (seen.skipped)
		notice("%llu calls, in any task, came inside a probe%s and were not seen",
		       seen.skipped,
		       programs_are_preempted() ? ", or while it was preempted," : "");
	if (watches_ran_out())
		notice("there is a limit of %d kprobes on conditions\n"
		       "Narrow it with --errno, or with -p.", MAX_WATCHES);
	else if (seen.open)
		notice("kprobes may settle it, if the failure comes again within one run");
	if (!seen.calls && options.scope.command)
		notice("the command made no such call\n"
		       "strace -f shows which system calls it makes.");

	if (vmlinux_path() && !has_source_lines())
		notice("%s has no source lines\n" VMLINUX_REMEDY, vmlinux_path());
	if (!vmlinux_path())
		notice("there are no source lines without the kernel's debug file\n"
		       "%s" VMLINUX_REMEDY, debug_file_of(NULL)->passed_over);
}

static void report(double seconds, bool last)
{
	__u64 skipped = skipped_roots();
	struct causes *causes;

	if (last) {
		run.follow->started = false;
		detach_callees();
		remove_watches();
	}

	causes = take_causes();
	settings.seconds = seconds;
	settings.gaps = (skipped != seen.skipped ? GAP_PROBE : 0) |
			(tasks_were_missed(&run) ? GAP_TASK : 0);
	print_causes(&settings, causes);
	or_die(output_flush());

	seen.skipped = skipped;
	for (int i = 0; i < MAX_ROOTS; i++) {
		seen.calls += causes->roots[i].calls;
		seen.untraced += causes->roots[i].untraced;
		seen.unrecorded += causes->unrecorded[i];
	}
	seen.open = causes->count == 1 && causes->at[0]->chain.doubt == DOUBT_SEVERAL;
	if (last)
		explain_gaps();
}

int why_main(int argc, char **argv)
{
	struct why_programs programs;
	struct session session;
	int only_error = 0;
	__u64 filter;
	bool filtered;

	parse_options(argc, argv, TAKES_SESSION | TAKES_VMLINUX, own_options, usage);
	if (!options.nr_words)
		die_usage("why needs a system call or a function\n"
			  "See \"bpfpmu why --help\".  A command goes after --.");

	filter = parse_branches(branches ?: "any");
	filtered = !(filter & PERF_SAMPLE_BRANCH_ANY);
	settings.branches = branches;
	if (settings.only_error) {
		only_error = parse_errno(settings.only_error);
		settings.only_error = errno_name(only_error) ?: settings.only_error;
	}
	if (!ON_X86)
		die(failure("why follows only the code of x86-64\n"
			    "ftrace's funcgraph-retval shows what calls return."));

	or_die(session_open(&session, &options.scope));
	find_roots(&roots, shallow || filtered);
	if (branches || roots.by_trampoline || kernel_has_at_probe())
		recorder = start_recorder(filter, branches);
	else
		notice("in this kernel, a kprobe overwrites all of the LBR\n" WITHOUT_LBR);
	run = (struct run){
		.what = roots.count > 1 ? format_string("%d functions", roots.count) :
					  roots.targets.functions->name,
		.report = report, .drain = drain_traces, .drain_ms = DRAIN_MS,
	};
	if (!roots.shallow && !options.scope.command)
		notice("every kernel function gets a probe, which slows the machine until the end\n"
		       "--shallow does without.");
	programs = attach_programs(&roots, recorder, only_error, &run);

	/* The trampoline must not pass for the end of whatever lies before it. */
	if (filtered)
		or_die(ksyms_reload());
	set_probe_test(sees_calls_of);
	enable_watches(programs.on_condition, &programs.shared->nr_watches);
	if (!filtered && !recorder)
		watch_roots();
	open_causes(&programs, filtered);
	return run_session(&session, &run);
}
