// SPDX-License-Identifier: GPL-2.0
/* bpfpmu check: what this kernel, CPU and user can do. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/options.h"
#include "lib/btf.h"
#include "lib/counters.h"
#include "lib/debug_files.h"
#include "lib/files.h"
#include "lib/programs.h"

static const char usage[] =
	"Usage: bpfpmu check [OPTION...]\n"
	"Say what this kernel, CPU and user can do, and what to do about the rest.\n"
	"Exits with 1 if func, why or stat cannot work.\n";

#define NEEDS_SERIES	"Apply the bpf-pmu patches to the kernel."

static bool failed;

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

static bool check_attr(const char *name, bool required, struct perf_event_attr attr,
		       bool always_counts)
{
	__u64 count;
	bool placed;
	int fd;

	attr.pinned = 1;
	fd = open_attr(attr, 0, -1, -1);
	if (fd < 0)
		return report(name, required, format_string("It does not open: %s.", strerror(-fd)),
			      open_remedy(&attr, -fd));

	placed = read(fd, &count, sizeof(count)) > 0;
	close(fd);
	if (!placed)
		return report(name, required, "Other pinned events hold all the counters for it.",
			      "Stop them.  One may be the sysctl kernel.nmi_watchdog.");

	if (always_counts && !really_counts(attr))
		return report(name, required, "It opens, but does not count.", DEAD_PMU_REMEDY);

	return report(name, required, NULL, NULL);
}

/* On a hybrid CPU, the variant for the core that this thread is on. */
static struct perf_event_attr attr_here(const struct event *event)
{
	const struct perf_event_attr *attr = event_on_cpu(event, sched_getcpu());

	return attr ? *attr : event->variants[0].attr;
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
		check_attr(format_string("the event %s", event->name), required, attr_here(event),
			   event_always_counts(event));
}

static void check_branch_records(void)
{
	struct perf_event_attr attr = attr_here(events_of("cycles").events);

	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY;
	check_attr("branch records, for why", true, attr, false);
}

static bool check_bpf(void)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, 4, 4, 1, NULL);

	close(fd);
	if (access("/proc/sys/kernel/unprivileged_bpf_disabled", F_OK))
		return report("BPF", true, "The kernel has no bpf(2).", "Set CONFIG_BPF_SYSCALL.");
	if (fd < 0 || (geteuid() && libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_KPROBE, NULL) <= 0))
		return report("BPF", true, "This user may not load tracing programs.",
			      "Run bpfpmu as root.  The checks that need it are left out.");

	return report("BPF", true, NULL, NULL);
}

static void check_type(const char *name, bool required, const char *type, int kind,
		       const char *why, const char *remedy)
{
	report(name, required, kernel_has_type(type, kind) ? NULL : why, remedy);
}

static void check_kernel(void)
{
	char *restricted = read_line("/proc/sys/kernel/kptr_restrict");

	report("kernel addresses", true,
	       restricted && !strcmp(restricted, "2") ? "/proc/kallsyms hides them." : NULL,
	       "Set the sysctl kernel.kptr_restrict to 1.");
	report("tracefs, for globs", false, tracefs__mountpoint() ? NULL : "It is not mounted.",
	       "mount -t tracefs none /sys/kernel/tracing");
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
	report("bpf_get_branch_snapshot(), for why", true,
	       try_helper(BPF_FUNC_get_branch_snapshot) ? "Programs cannot call it." : NULL,
	       "Use Linux 6.1 or later.");
	report("snapshots as of the probe", false, kernel_has_at_probe() ? NULL :
	       "The probe's own branches take up half or more of what why can see.", NEEDS_SERIES);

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
		   "func's probes disturb more, and are subtracted less exactly.", NEEDS_SERIES);
	check_type("sample gates", false, "bpf_perf_event_sample_enable", BTF_KIND_FUNC,
		   "perf record --gate takes every interrupt.", NEEDS_SERIES);
}

int check_main(int argc, char **argv)
{
	parse_options(argc, argv, TAKES_EVENTS | TAKES_VMLINUX, NULL, usage);
	if (options.nr_words)
		die_usage("check takes no argument, and was given '%s'", options.words[0]);

	/* Whatever is a usage error, before the output is opened. */
	if (options.events)
		events_of(options.events);
	or_die(open_vmlinux(options.vmlinux));
	or_die(output_open(options.output, NULL));

	if (check_bpf())
		check_kernel();
	check_events(options.events ?: "cycles,instructions", true);
	if (!options.events)
		check_events("cache-references,cache-misses,branch-misses", false);
	check_branch_records();
	report("the kernel's debug file", false, vmlinux_path() ? NULL :
	       "None was found, so why shows no source lines.", VMLINUX_REMEDY);

	or_die(output_flush());
	return failed;
}
