// SPDX-License-Identifier: GPL-2.0
/* bpfpmu why: which branches made this function fail? */
#include <errno.h>
#include <stdlib.h>

#include <bpf/bpf.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run.h"
#include "lib/debug_files.h"
#include "lib/ftrace.h"
#include "lib/gaps.h"
#include "lib/halves.h"
#include "lib/programs.h"
#include "lib/source.h"
#include "lib/targets.h"
#include "why/errnos.h"
#include "why/function.h"
#include "why/print.h"
#include "why/recorder.h"
#include "why/why.skel.h"

static const char usage[] =
	"Usage: bpfpmu why [OPTION...] FUNC [-- COMMAND...]\n"
	"When the kernel function FUNC returns an error, show the branches that led there\n"
	"and the line that decided.  Without COMMAND or -p, in all tasks until Ctrl-C.\n";

static const char *only_error, *branches = "any";

static const struct option_spec own_options[] = {
	{ 0, "errno", "NAME", "only this error", .text = &only_error },
	{ 0, "branches", "KINDS", "as for perf record -j (any)", .text = &branches },
	{ }
};

static const struct ksym *function;
static struct btf_function btf;
static const struct counter *recorder;
static __u64 branch_filter;
static struct why_bpf *skel;
static struct run run;

static void attach(struct why_settings settings)
{
	int error;

	skel = why_bpf__open();
	check_load(skel ? 0 : -errno);
	skel->rodata_why->set = settings;
	check_load(bpf_program__set_attach_target(skel->progs.on_return, 0, btf.name));
	forbid_preemption(skel->obj);

	error = why_bpf__load(skel) ?: why_bpf__attach(skel);
	if (error && error != -EPERM && !ftrace_load() && !is_traceable(function))
		die(failure("%s cannot be probed\n" CANNOT_PROBE_REMEDY, function->name));
	check_load(error);

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (recorder->fds[cpu] >= 0)
			check_load(bpf_map_update_elem(bpf_map__fd(skel->maps.recorders), &cpu,
						       &recorder->fds[cpu], BPF_ANY));
	}

	/* The trampoline must not pass for the end of whatever lies before it. */
	or_die(ksyms_reload());
}

/* Empty the map, merging the snapshots that differ only outside the call. */
static struct path *take_paths(int *count)
{
	int map = bpf_map__fd(skel->maps.failures);
	struct path *paths = NULL, path;
	struct failure failure;
	__u64 key;

	*count = 0;
	for (int taken = 0, i; taken < MAX_PATHS && !bpf_map_get_next_key(map, NULL, &key);
	     taken++) {
		if (bpf_map_lookup_and_delete_elem(map, &key, &failure) || !failure.count)
			continue;

		path = make_path(&failure, function);
		for (i = 0; i < *count && !same_path(&paths[i], &path);)
			i++;
		if (i < *count) {
			paths[i].count += path.count;
		} else {
			paths = grow(paths, *count, sizeof(path));
			paths[(*count)++] = path;
		}
	}
	return paths;
}

static void explain_gaps(void)
{
	const struct why_totals *totals = &skel->bss->totals;
	__u64 skipped = count_skipped(bpf_program__fd(skel->progs.on_return));

	report_cpus_left_out(recorder);
	if (totals->no_snapshot)
		notice("%llu calls failed where our branches were not being recorded",
		       totals->no_snapshot);
	if (totals->no_room)
		notice("%llu calls failed after the limit of %d paths\n"
		       "Narrow it with --errno.",
		       totals->no_room, MAX_PATHS);
	if (skipped)
		notice("%llu calls, in any task, returned inside the probe%s and were not seen",
		       skipped, programs_are_preempted() ? ", or while it was preempted," : "");
	if (vmlinux_path() && !has_source_lines())
		notice("%s has no source lines\n" VMLINUX_REMEDY, vmlinux_path());
	if (!vmlinux_path())
		notice("there are no source lines without the kernel's debug file\n"
		       "%s" VMLINUX_REMEDY, debug_file_of(NULL)->passed_over);
}

/* Since the last time. */
static struct why_summary summarize(void)
{
	static struct why_totals before;
	static __u64 skipped_before;
	struct why_totals now = skel->bss->totals;
	__u64 skipped = count_skipped(bpf_program__fd(skel->progs.on_return));
	struct why_summary summary = {
		.function = function->name, .only_error = only_error,
		.calls = now.calls - before.calls,
		.no_path = now.no_snapshot - before.no_snapshot + now.no_room - before.no_room,
	};

	summary.gaps = (summary.no_path ? GAP_NO_PATH : 0) |
		       (skipped != skipped_before ? GAP_PROBE : 0) |
		       (tasks_were_missed(&run) ? GAP_TASK : 0);
	before = now;
	skipped_before = skipped;
	return summary;
}

static void report(double seconds, bool last)
{
	struct why_summary summary;
	struct path *paths;
	int count;

	if (last) {
		skel->data_follow->follow.started = false;
		wait_for_programs();
	}

	paths = take_paths(&count);
	summary = summarize();
	print_paths(&summary, paths, count, branch_filter & PERF_SAMPLE_BRANCH_ANY, seconds);
	free(paths);

	or_die(output_flush());
	if (last)
		explain_gaps();
}

int why_main(int argc, char **argv)
{
	struct why_settings settings = {};
	struct session session;

	parse_options(argc, argv, TAKES_SESSION | TAKES_VMLINUX, own_options, usage);
	if (options.nr_words != 1)
		die_usage("why needs one function\n"
			  "See \"bpfpmu why --help\".  A command goes after --.");

	branch_filter = parse_branches(branches);
	if (only_error) {
		settings.only_error = parse_errno(only_error);
		only_error = errno_name(settings.only_error) ?: only_error;
	}

	or_die(session_open(&session, &options.scope));
	recorder = start_recorder(branch_filter);
	function = find_function(options.words[0]);
	settings.returns_int = returns_int(function, &btf);
	settings.at_probe = kernel_has_at_probe();
	attach(settings);

	run = (struct run){
		.follow = &skel->data_follow->follow, .followed = skel->maps.followed,
		.object = skel->obj, .what = function->name, .report = report,
	};
	return run_session(&session, &run);
}
