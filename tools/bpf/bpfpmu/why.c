// SPDX-License-Identifier: GPL-2.0
/* bpfpmu why: which branches made this function fail? */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf.h>

#include "commands.h"
#include "counters.h"
#include "debuginfo.h"
#include "func_targets.h"
#include "options.h"
#include "session.h"
#include "why_print.h"
#include "why.skel.h"

static const char usage[] =
	"Usage: bpfpmu why [OPTION...] FUNC [-- COMMAND...]\n"
	"When the kernel function FUNC returns an error, show the branches that led there\n"
	"and the line that decided.  Without COMMAND or -p, in all tasks until Ctrl-C.\n";

static const struct ksym *function;
static struct btf_function btf;
static const struct counter *recorder;
static __u64 branch_filter;
static struct why_bpf *skel;

static __u64 parse_branch_kind(const char *name)
{
	static const struct {
		const char *name;
		__u64 bit;
	} kinds[] = {
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "call", PERF_SAMPLE_BRANCH_CALL },
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
		{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
		{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	};
	struct near_matches near = { .word = name };

	for (int i = 0; i < COUNT_OF(kinds); i++) {
		if (!strcasecmp(name, kinds[i].name))
			return kinds[i].bit;
		near_consider(&near, kinds[i].name);
	}
	die_usage("there is no kind of branch '%s'%s\n%s", name, near_list(&near),
		  "The kinds are any, any_call, any_ret, call, cond, ind_call and ind_jmp.");
}

static __u64 parse_branches(const char *text)
{
	char *rest = format_string("%s", text);
	__u64 filter = PERF_SAMPLE_BRANCH_KERNEL;

	while (rest)
		filter |= parse_branch_kind(strsep(&rest, ","));
	return filter == PERF_SAMPLE_BRANCH_KERNEL ? filter | PERF_SAMPLE_BRANCH_ANY : filter;
}

/* Also takes the number, and either with a minus sign. */
static int parse_errno(const char *text)
{
	const char *name = text + (*text == '-');
	struct near_matches near = { .word = name };
	__u64 number;

	if (parse_number(name, &number) && number && number <= MAX_ERRNO)
		return number;
	if (!strcasecmp(name, "EWOULDBLOCK"))
		name = "EAGAIN";
	if (!strcasecmp(name, "ENOTSUP"))
		name = "EOPNOTSUPP";

	for (int error = 1; error <= MAX_ERRNO; error++) {
		if (!errno_name(error))
			continue;
		if (!strcasecmp(name, errno_name(error)))
			return error;
		near_consider(&near, errno_name(error));
	}
	die_usage("there is no errno '%s'%s\nGive a name such as EINVAL, or its number.", text,
		  near_list(&near));
}

static void find_function(const char *name)
{
	int namesakes;

	if (strpbrk(name, "/*?["))
		die_usage("why takes one kernel function, not '%s'", name);

	function = ksym_named(name, &namesakes);
	if (!function)
		explain_unknown(name);
	if (namesakes > 1)
		die("the kernel has %d functions called %s\nTry a caller whose name is unique.",
		    namesakes, name);
}

/* Exits unless it is an int, a long or a pointer. */
static bool returns_int(void)
{
	const struct btf_type *type;

	if (!find_btf_function(function, &btf) && !btf.proto)
		die("BTF does not say what %s returns\n%s", function->name,
		    kernel_btf() ? "It may be a compiler's copy, or assembly.  Try a caller." :
				   "Use a kernel with CONFIG_DEBUG_INFO_BTF.");

	/* void does not resolve, and gives NULL. */
	type = btf__type_by_id(btf.btf, btf__resolve_type(btf.btf, btf.proto->type));
	if (type && (btf_is_ptr(type) || (btf_is_int(type) && type->size == sizeof(long))))
		return false;
	if (type && btf_is_int(type) && type->size == sizeof(int) &&
	    (btf_int_encoding(type) & BTF_INT_SIGNED))
		return true;

	die("%s returns %s, which is no errno\n"
	    "Try a caller that returns an int, a long or a pointer.",
	    function->name, type ? btf__name_by_offset(btf.btf, type->name_off) : "void");
}

/* This event takes no samples.  It keeps the recorder running. */
static void start_recorder(void)
{
	struct event_list list = parse_events("cycles");

	list.events->name = "the branch recorder";
	for (int i = 0; i < list.events->nr_variants; i++) {
		list.events->variants[i].attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
		list.events->variants[i].attr.branch_sample_type = branch_filter;
	}

	recorder = open_counters(&list);
	if (!cpus_counting(recorder))
		die("the branch recorder is in use with another filter, or no counter is free\n"
		    "Stop whatever else is using the PMU.");
}

static void attach(struct why_settings settings)
{
	int error;

	skel = why_bpf__open();
	check_load(skel ? 0 : -errno);
	skel->rodata_why->set = settings;
	check_load(bpf_program__set_attach_target(skel->progs.on_return, 0, btf.name));

	error = why_bpf__load(skel) ?: why_bpf__attach(skel);
	if (error && error != -EPERM && !count_traceable(btf.name))
		die("%s cannot be probed\n" CANNOT_PROBE_REMEDY, function->name);
	check_load(error);

	/* The trampoline must not pass for the end of whatever lies before it. */
	ksyms_reload();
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
		notice("%llu more calls failed where no branches were being recorded",
		       totals->no_snapshot);
	if (totals->no_room)
		notice("%llu more calls failed after the limit of %d paths\n"
		       "Narrow it with --errno.",
		       totals->no_room, MAX_PATHS);
	if (skipped)
		notice("%llu calls, in any task, returned inside the probe and were not seen",
		       skipped);
	if (!find_vmlinux())
		notice("there are no source lines without the kernel's debug file\n"
		       VMLINUX_REMEDY);
}

static void report(double seconds, bool last)
{
	static __u64 reported;
	struct path *paths;
	__u64 calls;
	int count;

	if (last) {
		skel->data_follow->follow.started = false;
		wait_for_programs();
	}

	paths = take_paths(&count);
	calls = skel->bss->totals.calls;
	print_paths(function->name, calls - reported, paths, count,
		    branch_filter & PERF_SAMPLE_BRANCH_ANY, seconds);
	reported = calls;
	free(paths);

	output_flush();
	if (last)
		explain_gaps();
}

int why_main(int argc, char **argv)
{
	struct why_settings settings = {};

	parse_options(argc, argv, TAKES_SESSION | TAKES_VMLINUX | TAKES_WHY, usage);
	if (options.nr_words != 1)
		die_usage("why needs one function\n"
			  "See \"bpfpmu why --help\".  A command goes after --.");

	branch_filter = parse_branches(options.branches ?: "any");
	if (options.errno_name) {
		settings.only_error = parse_errno(options.errno_name);
		options.errno_name = errno_name(settings.only_error) ?: options.errno_name;
	}

	session_prepare();
	start_recorder();
	find_function(options.words[0]);
	settings.returns_int = returns_int();
	settings.at_probe = kernel_has_at_probe();
	find_vmlinux();
	attach(settings);

	return session_run(&(struct session){
		.follow = &skel->data_follow->follow, .followed = skel->maps.followed,
		.what = function->name, .report = report,
	});
}
