// SPDX-License-Identifier: GPL-2.0
/* The kinds of probe.  See probes.h. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <kselftest.h>

#include "arch.h"
#include "probes.h"

/* With call depth tracking, a call lands this far in front of the function. */
#define PADDING		16

static const struct probe_kind all_kinds[] = {
	{ "fentry", AT_ENTRY, "BPF_TRACE_FENTRY" },
	{ "fexit", AT_EXIT, "BPF_TRACE_FEXIT" },
	{ "kprobe", AT_ENTRY, "BPF_PERF_EVENT" },
	{ "kretprobe", AT_EXIT, "BPF_PERF_EVENT" },
	{ "kprobe_multi", AT_ENTRY, "BPF_TRACE_KPROBE_MULTI" },
	{ "kretprobe_multi", AT_EXIT, "BPF_TRACE_KPROBE_MULTI" },
	{ "kprobe_session", AT_ENTRY, "BPF_TRACE_KPROBE_SESSION" },
	{ "kprobe_session_return", AT_EXIT, "BPF_TRACE_KPROBE_SESSION" },
#ifdef HAVE_TRACING_MULTI
	{ "fsession", AT_ENTRY, "BPF_TRACE_FSESSION" },
	{ "fsession_return", AT_EXIT, "BPF_TRACE_FSESSION" },
	{ "fentry_multi", AT_ENTRY, "BPF_TRACE_FENTRY_MULTI" },
	{ "fexit_multi", AT_EXIT, "BPF_TRACE_FEXIT_MULTI" },
	{ "fsession_multi", AT_ENTRY, "BPF_TRACE_FSESSION_MULTI" },
	{ "fsession_multi_return", AT_EXIT, "BPF_TRACE_FSESSION_MULTI" },
#endif
	{ "raw_tracepoint", AT_TRACEPOINT, "BPF_TRACE_RAW_TP" },
	{ "tracepoint", AT_TRACEPOINT, "BPF_PERF_EVENT" },
};

const struct probe_kind *probe_kinds(void)
{
	static struct probe_kind kinds[ARRAY_SIZE(all_kinds) + 1];
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(all_kinds); i++) {
		if (kernel_has_attach_type(all_kinds[i].attach_type))
			kinds[count++] = all_kinds[i];
	}
	return kinds;
}

bool is_session(const struct probe_kind *kind)
{
	return strstr(kind->attach_type, "SESSION");
}

const struct probe_kind *find_probe_kind(const char *name)
{
	for (const struct probe_kind *kind = probe_kinds(); kind->name; kind++) {
		if (!strcmp(kind->name, name))
			return kind;
	}
	errx(KSFT_FAIL, "the kernel has no kind of probe called %s", name);
}

const char *probe_name(const char *set, const struct probe_kind *kind)
{
	char *name;

	if (asprintf(&name, "%s_%s", set, kind->name) < 0)
		err(KSFT_FAIL, "asprintf");
	return name;
}

void hit(enum site site)
{
	if (site == AT_TRACEPOINT)
		prctl(PR_SET_NAME, "bpf_pmu");
	else
		umask(022);
}

struct range kernel_function(const char *name)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	struct range range = {};
	char symbol[512];

	while (file && fscanf(file, "%llx %*c %511s%*[^\n]", &range.end, symbol) == 2) {
		if (!strcmp(symbol, name)) {
			range.start = range.end;
		} else if (range.start && range.end > range.start) {
			fclose(file);
			return range;
		}
	}
	errx(KSFT_FAIL, "/proc/kallsyms gives no address for %s", name);
}

static struct range function_at(enum site site)
{
	static struct range umask, rename;

	if (!umask.start) {
		umask = kernel_function(SYS_PREFIX "umask");
		rename = kernel_function("__set_task_comm");
	}
	return site == AT_TRACEPOINT ? rename : umask;
}

int count_waste(enum site site, const struct perf_branch_entry *entries, int n)
{
	struct range function = function_at(site);
	struct range door = { function.start - PADDING, function.start + 1 };
	int i;

	for (i = 0; i < n; i++) {
		bool from = within(function, entries[i].from);
		bool to = within(function, entries[i].to);

		if ((site == AT_ENTRY && within(door, entries[i].to)) ||
		    (site == AT_EXIT && from) ||
		    (site == AT_TRACEPOINT && to && !from))
			break;
	}
	return i;
}
