// SPDX-License-Identifier: GPL-2.0
/* The probes that begin and end a region.  See bpf_gate_probe.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/zalloc.h>
#include <symbol/kallsyms.h>

#include "util/bpf_gate_probe.h"
#include "util/debug.h"

#define RETURN_SUFFIX	"%return"

struct symbol_search {
	const char *name;
	int matches;
};

static int count_match(void *arg, const char *name, char type, u64 start __maybe_unused)
{
	struct symbol_search *search = arg;
	size_t len = strlen(search->name);

	/* A module's name follows a tab. */
	if (kallsyms__is_function(type) && !strncmp(name, search->name, len) &&
	    (!name[len] || name[len] == '\t'))
		search->matches++;
	return 0;
}

static int check_kernel_function(const char *name)
{
	struct symbol_search search = { .name = name };

	/* Without the list, the attach will tell. */
	if (kallsyms__parse("/proc/kallsyms", &search, count_match) < 0 || search.matches == 1)
		return 0;

	if (search.matches)
		pr_err("The kernel has %d functions called '%s'.\n"
		       "Gate on a caller whose name is unique.\n", search.matches, name);
	else
		pr_err("The kernel has no function '%s'; it may be inlined.\n"
		       "See /proc/kallsyms. For a program's function, write PATH:SYMBOL.\n",
		       name);
	return -ENOENT;
}

int gate_probe__parse(struct gate_probe *probe, const char *spec)
{
	const char *slash = strrchr(spec, '/');
	const char *colon = strchr(slash ?: spec, ':');
	char *suffix;

	if (colon)
		probe->type = slash ? GATE_PROBE_USER : GATE_PROBE_TRACEPOINT;
	else
		probe->type = GATE_PROBE_KERNEL;

	probe->place = strndup(spec, colon ? colon - spec : 0);
	probe->name = strdup(colon ? colon + 1 : spec);
	if (!probe->place || !probe->name)
		return -ENOMEM;

	suffix = strchr(probe->name, '%');
	if (suffix && !strcmp(suffix, RETURN_SUFFIX) && probe->type != GATE_PROBE_TRACEPOINT) {
		probe->at_return = true;
		*suffix = '\0';
	}

	if (!*probe->name || strchr(probe->name, '%') || (colon ? !*probe->place : !!slash)) {
		pr_err("'%s' is not a probe.\n"
		       "Write a kernel function, PATH:SYMBOL or SYSTEM:TRACEPOINT.\n", spec);
		return -EINVAL;
	}

	if (probe->type == GATE_PROBE_USER && access(probe->place, R_OK)) {
		int err = -errno;

		pr_err("Cannot probe '%s' in %s: %m\n", probe->name, probe->place);
		return err;
	}

	return probe->type == GATE_PROBE_KERNEL ? check_kernel_function(probe->name) : 0;
}

static void explain_attach(const struct gate_probe *probe, int err)
{
	char text[STRERR_BUFSIZE];

	libbpf_strerror(err, text, sizeof(text));
	if (probe->type == GATE_PROBE_KERNEL)
		pr_err("Cannot probe the kernel function '%s': %s\n"
		       "Not every function can be probed. Try its caller.\n",
		       probe->name, text);
	else if (probe->type == GATE_PROBE_USER && err == ENOENT)
		pr_err("%s has no function '%s'; it may be inlined or stripped.\n"
		       "See 'nm %s'. C++ names must be mangled.\n",
		       probe->place, probe->name, probe->place);
	else if (probe->type == GATE_PROBE_USER)
		pr_err("Cannot probe '%s' in %s: %s\n"
		       "It must be an ELF file with one function of that name.\n",
		       probe->name, probe->place, text);
	else if (err == ENOENT)
		pr_err("There is no tracepoint %s:%s.\n"
		       "See 'perf list tracepoint'. A program's path needs a slash: ./%s:%s\n",
		       probe->place, probe->name, probe->place, probe->name);
	else
		pr_err("Cannot attach to the tracepoint %s:%s: %s\n",
		       probe->place, probe->name, text);
}

int gate_probe__attach(struct gate_probe *probe, struct bpf_program *prog)
{
	struct bpf_uprobe_opts opts = {
		.sz = sizeof(opts), .func_name = probe->name, .retprobe = probe->at_return,
	};
	int err;

	/* A uprobe for one process would not follow it into its children. */
	if (probe->type == GATE_PROBE_USER)
		probe->link = bpf_program__attach_uprobe_opts(prog, -1, probe->place, 0, &opts);
	else if (probe->type == GATE_PROBE_KERNEL)
		probe->link = bpf_program__attach_kprobe(prog, probe->at_return, probe->name);
	else
		probe->link = bpf_program__attach_tracepoint(prog, probe->place, probe->name);
	if (probe->link)
		return 0;

	err = errno;
	explain_attach(probe, err);
	return -err;
}

__u64 gate_probe__missed(const struct gate_probe *probe)
{
	struct bpf_link_info info;
	__u32 size = sizeof(info);

	memset(&info, 0, sizeof(info));
	if (!probe->link || probe->type != GATE_PROBE_KERNEL ||
	    bpf_link_get_info_by_fd(bpf_link__fd(probe->link), &info, &size) ||
	    info.type != BPF_LINK_TYPE_PERF_EVENT)
		return 0;

	return info.perf_event.kprobe.missed;
}

void gate_probe__exit(struct gate_probe *probe)
{
	bpf_link__destroy(probe->link);
	probe->link = NULL;
	zfree(&probe->place);
	zfree(&probe->name);
}
