// SPDX-License-Identifier: GPL-2.0
/* bpfpmu check: what this kernel, CPU and user can do. */
#include <errno.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "bpf/at_probe.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/options.h"
#include "lib/arch.h"
#include "lib/btf.h"
#include "lib/counters.h"
#include "lib/debug_files.h"
#include "lib/files.h"
#include "lib/ftrace.h"
#include "lib/lookup.h"
#include "lib/origin.h"
#include "lib/programs.h"
#include "lib/source.h"

static const char usage[] =
	"Usage: bpfpmu check [OPTION...]\n"
	"Say what this kernel, CPU and user can do, and what to do about the rest.\n"
	"Exits with 1 if func, why or stat cannot work.\n";

#define NEEDS_SERIES	"Apply the bpf-pmu patches to the kernel."

static bool failed, list_events;

static const struct option_spec own_options[] = {
	{ 0, "list-events", NULL, "only list the names that -e takes", .flag = &list_events },
	{ }
};

/* With @why NULL the thing is there.  Without a @required one, a command fails. */
static bool report(const char *name, bool required, const char *why, const char *remedy)
{
	failed |= why && required;

	if (options.format == FORMAT_JSON) {
		json_open(NULL, '{');
		json_text("check", name);
		json_value("ok", why ? "false" : "true");
		json_value("required", required ? "true" : "false");
		json_text("why", why);
		json_text("remedy", why ? remedy : NULL);
		json_origin();
		json_close('}');
		return !why;
	}

	out("%-8s", !why ? "ok" : required ? "MISSING" : "lacking");
	out_text(name, 0);
	out("\n");
	for (char *rest = why ? format_string("%s\n%s", why, remedy) : NULL; rest;) {
		out("%10s", "");
		out_text(strsep(&rest, "\n"), 0);
		out("\n");
	}
	return !why;
}

/* For what a command does itself, and says in its own words when it fails. */
static bool report_error(const char *name, bool required, struct error *err)
{
	char *remedy = err ? err->text : NULL, *why = strsep(&remedy, "\n");

	return report(name, required, why ? format_string("%s.", why) : NULL, remedy ?: "");
}

/* Returns why @attr does not work on @cpu, and sets @remedy; or returns NULL. */
static const char *try_attr(struct perf_event_attr attr, int cpu, bool always_counts,
			    const char **remedy)
{
	__u64 count;
	bool placed;
	int fd;

	attr.pinned = 1;
	/* As the commands do: an event for one's own task takes less privilege. */
	fd = open_attr(attr, -1, cpu, -1);
	if (fd < 0) {
		*remedy = open_remedy(&attr, -fd);
		return format_string("It does not open: %s.", strerror(-fd));
	}

	placed = read(fd, &count, sizeof(count)) > 0;
	close(fd);
	if (!placed) {
		*remedy = "Stop them.  One may be the sysctl kernel.nmi_watchdog.";
		return "Other pinned events hold all the counters for it.";
	}

	*remedy = DEAD_PMU_REMEDY;
	return always_counts && !really_counts(attr) ? "It opens, but does not count." : NULL;
}

/* An online CPU of that kind of core which has the event, or -1. */
static int cpu_for(const struct event *event, int kind)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (kind_of_cpu(cpu) == kind && event_on_cpu(event, cpu) && cpu_is_online(cpu))
			return cpu;
	}
	return -1;
}

/* The commands open it on each kind of core that has it, and fail if one refuses. */
static void check_event(const char *name, bool required, const struct event *event,
			bool always_counts)
{
	const char *why = "None of its CPUs is online.", *remedy = "See lscpu.";
	int nr_pmus;
	const struct pmu *pmus = core_pmus(&nr_pmus);

	for (int kind = 0; kind < kinds_of_core(); kind++) {
		int cpu = cpu_for(event, kind);

		if (cpu < 0)
			continue;
		why = try_attr(*event_on_cpu(event, cpu), cpu, always_counts, &remedy);
		if (why && nr_pmus > 1)
			why = format_string("On %s: %s", pmus[kind].name, why);
		if (why)
			break;
	}
	report(name, required, why, remedy);
}

static struct event_list events_of(const char *text)
{
	struct event_list list;

	or_die(parse_events(text, &list));
	return list;
}

static void check_events(const char *text, bool required)
{
	struct event_list list = events_of(text);

	describe_events(&list);
	for (const struct event *event = list.events; event < list.events + list.count; event++)
		check_event(format_string("the event %s", event->name), required, event,
			    event_always_counts(event));

	for (int i = 0; i < list.count; i += group_size(&list, i)) {
		const struct group *group = list.events[i].group;

		if (group)
			report_error(format_string("the group %s", group->text),
				     required && !group->weak,
				     check_group_fits(&list.events[i], group_size(&list, i)));
	}
}

static void check_branch_records(void)
{
	struct event *cycles = events_of("cycles").events;

	for (int i = 0; i < cycles->nr_variants; i++) {
		struct perf_event_attr *attr = &cycles->variants[i].attr;

		attr->sample_type = PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY;
	}
	check_event("branch records, for why", false, cycles, false);
}

/* Whatever else is wrong with a program, the kernel first checks the capabilities. */
static bool may_not_trace(void)
{
	return try_fexit(0, 0) == -EPERM;
}

static bool check_bpf(void)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, 4, 4, 1, NULL);

	close(fd);
	if (access("/proc/sys/kernel/unprivileged_bpf_disabled", F_OK))
		return report("BPF", true, "The kernel has no bpf(2).", "Set CONFIG_BPF_SYSCALL.");
	if (fd < 0 || may_not_trace())
		return report("BPF", true, "This user may not load tracing programs.",
			      "Run bpfpmu as root.  The checks that need it are left out.");

	return report("BPF", true, NULL, NULL);
}

static void check_type(const char *name, bool required, const char *type, int kind,
		       const char *why, const char *remedy)
{
	report(name, required, kernel_has_type(type, kind) ? NULL : why, remedy);
}

static void check_no_preempt(void)
{
	int error = try_no_preempt();

	report("probes that are not preempted", false, !error ? NULL : programs_are_preempted() ?
	       "There is no BPF_F_NO_PREEMPT, so a preempted probe misses other tasks' calls." :
	       "There is no BPF_F_NO_PREEMPT, which matters only with preempt=full or lazy.",
	       error == -EOPNOTSUPP ? "Use a kernel without PREEMPT_RT." : NEEDS_SERIES);
}

static void check_kernel(void)
{
	report_error("kernel addresses", true, ksyms_load());
	report_error("tracefs, for globs", false, check_ftrace_list());
	report("CAP_SYS_ADMIN, for stat", false, may_list_objects() ? NULL :
	       "Without it stat cannot share counters, and why cannot probe a module.",
	       "Run bpfpmu as root.");
	report("bpffs, for stat", false, bpf_fs__mountpoint() ? NULL :
	       "It is not mounted, so stat cannot share counters.",
	       "mount -t bpf none /sys/fs/bpf");
	report("bpf_perf_event_read()", true,
	       try_helper(BPF_FUNC_perf_event_read) ? "Programs cannot call it." : NULL,
	       "Set CONFIG_BPF_EVENTS and CONFIG_KPROBE_EVENTS.");
	report("bpf_perf_event_read_value(), which func and why do without", false,
	       try_helper(BPF_FUNC_perf_event_read_value) ?
	       "Programs cannot call it, as in 6.12.122, so stat cannot share counters." : NULL,
	       NEEDS_SERIES);
	report("bpf_get_branch_snapshot(), for why", false,
	       try_helper(BPF_FUNC_get_branch_snapshot) ? "Programs cannot call it." : NULL,
	       "Use Linux 6.1 or later.");
	report("snapshots as of the probe", false, kernel_has_at_probe() ? NULL :
	       "The probes overwrite the LBR, so why may need a failure to come again.",
	       AT_PROBE ? "Apply the bpf-pmu patches, to an x86-64 kernel without PREEMPT_RT." :
	       "Apply the bpf-pmu patches with their holds, and build bpfpmu in that tree.");
	check_no_preempt();

	if (!report("BTF", true, kernel_btf() ? NULL : "/sys/kernel/btf/vmlinux is missing.",
		    "Set CONFIG_DEBUG_INFO_BTF."))
		return;

	check_type("fentry and fexit", true, "register_ftrace_direct", BTF_KIND_FUNC,
		   "ftrace has no direct calls.", "Set CONFIG_FUNCTION_TRACER and DYNAMIC_FTRACE.");
	check_type("calibration", false, "bpf_fentry_test1", BTF_KIND_FUNC,
		   "func has no function to calibrate on.", "Set CONFIG_NET, or use --raw.");
	check_type("kprobe.multi", false, "bpf_kprobe_multi_link", BTF_KIND_STRUCT,
		   "func is slow to attach to more than 16 functions.", "Set CONFIG_FPROBE.");
	check_type("uprobes", false, "trace_uprobe", BTF_KIND_STRUCT,
		   "func cannot probe PATH:SYMBOL.", "Set CONFIG_UPROBE_EVENTS.");
	check_type("cheap counter reads", false, "perf_direct", BTF_KIND_STRUCT,
		   "func's probes disturb more, and are subtracted less exactly.",
		   ON_X86 ? NEEDS_SERIES : "The bpf-pmu patches have them only for x86.");
	check_type("sample gates", false, "bpf_perf_event_sample_enable", BTF_KIND_FUNC,
		   "perf record --gate takes every interrupt.", NEEDS_SERIES);
}

static void check_debug_file(void)
{
	const struct debug_file *file = debug_file_of(NULL);
	const char *why = NULL;

	if (!file->dwarf)
		why = "None was found, so why shows no source lines.";
	else if (!has_source_lines())
		why = format_string("%s has no source lines for why to show.", file->path);
	report("the kernel's debug file", false, why,
	       format_string("%s" VMLINUX_REMEDY, file->passed_over));
}

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* @tree has the names so far, as several PMUs can have one. */
static void print_name(void *tree, const char *name)
{
	if (tfind(name, tree, by_name))
		return;

	allocated(tsearch(format_string("%s", name), tree, by_name));
	if (options.format == FORMAT_JSON) {
		json_open(NULL, '{');
		json_text("event", name);
		json_close('}');
	} else {
		out_text(name, 0);
		out("\n");
	}
}

static int print_event_names(void)
{
	void *tree = NULL;

	or_die(output_open(options.output, false, NULL));
	list_event_names(print_name, &tree);
	or_die(output_flush());
	return 0;
}

int check_main(int argc, char **argv)
{
	parse_options(argc, argv, TAKES_EVENTS | TAKES_VMLINUX, own_options, usage);
	if (options.nr_words)
		die_usage("check takes no argument, and was given '%s'", options.words[0]);

	if (list_events)
		return print_event_names();

	/* Whatever is a usage error, before the output is opened. */
	if (options.events)
		events_of(options.events);
	or_die(check_cpus() ?: open_vmlinux(options.vmlinux));
	or_die(output_open(options.output, false, NULL));

	if (check_bpf())
		check_kernel();
	check_events(options.events ?: "cycles,instructions", true);
	if (!options.events)
		check_events("cache-references,cache-misses,branch-misses", false);
	if (ON_X86) {
		check_branch_records();
		check_debug_file();
	} else {
		report("branch records, for why", true, "why follows only the code of x86-64.",
		       "ftrace's funcgraph-retval shows what calls return.");
	}

	or_die(output_flush());
	return failed;
}
