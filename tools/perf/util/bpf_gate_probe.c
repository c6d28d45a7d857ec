// SPDX-License-Identifier: GPL-2.0
/* The probes that begin and end a region.  See bpf_gate_probe.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/ctype.h>
#include <symbol/kallsyms.h>

#include "util/bpf_gate_probe.h"
#include "util/debug.h"
#include "util/demangle-cxx.h"
#include "util/target.h"

#include "bpf_skel/gate_data.h"

static int add_kernel_site(void *arg, const char *line, char type, u64 start)
{
	struct gate_probe *probe = arg;
	const char *name = probe->spec.name;
	size_t wanted = strlen(name), length;
	enum probe_copy copy;
	char *symbol;

	if (!kallsyms__is_function(type) || strncmp(line, name, wanted))
		return 0;

	/* A module's name follows a tab. */
	symbol = probe_format("%.*s", (int)strcspn(line, "\t"), line);
	copy = probe_copy_of(symbol, &length);
	if (copy != PROBE_COLD && (length == wanted || !symbol[wanted]))
		*probe_append(&probe->sites) = (struct gate_kernel_site){
			.address = start, .copy = symbol[wanted] ? copy : PROBE_ORIGINAL,
		};
	free(symbol);
	return 0;
}

static int find_kernel_sites(struct gate_probe *probe)
{
	/* Without the list, the attach will tell. */
	if (kallsyms__parse("/proc/kallsyms", probe, add_kernel_site) < 0)
		probe_append(&probe->sites);
	if (probe->sites.count)
		return 0;

	if (probe_is_glob(probe->spec.name))
		pr_err("'%s' is a glob, which a gate takes only as PATH:SYMBOL.\n"
		       "Name one kernel function.\n", probe->spec.name);
	else
		pr_err("The kernel has no function '%s'; it may be inlined.\n"
		       "See /proc/kallsyms. For a program's function, write PATH:SYMBOL.\n",
		       probe->spec.name);
	return -ENOENT;
}

int gate_probe__parse(struct gate_probe *probe, const char *text)
{
	if (!probe_spec__parse(&probe->spec, text)) {
		pr_err("'%s' is not a probe.\n"
		       "Write a kernel function, PATH:SYMBOL or SYSTEM:TRACEPOINT.\n", text);
		return -EINVAL;
	}
	return probe->spec.type == PROBE_KERNEL ? find_kernel_sites(probe) : 0;
}

bool gate_probe__is_unique(const struct gate_probe *probe)
{
	return probe->sites.count == 1 && probe->sites.at->copy == PROBE_ORIGINAL;
}

static int note_symbol(void *arg, const char *name, char type __maybe_unused, u64 start)
{
	struct gate_kernel *kernel = arg;

	if (!strcmp(name, "bpf_prog_active"))
		kernel->shared_guard = start;
	if (!strcmp(name, "trace_call_bpf_faultable"))
		kernel->faultable_syscalls = true;
#if defined(__x86_64__) || defined(__aarch64__)
	if (!strcmp(name, "arch_rethook_trampoline") || !strcmp(name, "__kretprobe_trampoline"))
		kernel->return_probe = start;
#endif
	return 0;
}

void gate_kernel__read(struct gate_kernel *kernel)
{
	kallsyms__parse("/proc/kallsyms", kernel, note_symbol);
}

bool gate_probe__shares_guard(const struct gate_probe *probe, const struct gate_kernel *kernel)
{
	if (probe->spec.type == PROBE_TRACEPOINT)
		return !kernel->faultable_syscalls || strcmp(probe->spec.place, "syscalls");
	return probe->spec.type == PROBE_KERNEL;
}

static char *demangle(const char *symbol)
{
	return cxx_demangle_sym(symbol, true, true);
}

/* Symbols can hold any bytes, and a terminal is not to obey them. */
static const char *printable(const char *text)
{
	char *copy = probe_format("%s", text);

	for (char *at = copy; *at; at++) {
		if (iscntrl(*at) && *at != '\n')
			*at = '?';
	}
	return copy;
}

static void print_notice(const char *text)
{
	pr_warning("Gate: %s\n", printable(text));
}

static int add_to_plan(struct probe_plan *plan, const struct probe_spec *spec, unsigned int use)
{
	const struct probe_image *lacking = NULL;
	const char *fault = spec->type == PROBE_USER ? probe_plan__add(plan, spec, use, &lacking) :
						       NULL;

	if (fault)
		pr_err("Cannot probe '%s': %s\n", spec->name, fault);
	else if (lacking && probe_image__imports(lacking, spec->name))
		pr_err("%s only calls '%s', which is in a library.\n"
		       "Give that library's path; see 'ldd %s'.\n",
		       spec->place, spec->name, spec->place);
	else if (lacking)
		pr_err("%s has no function '%s'; it may be inlined or stripped.\n"
		       "See 'nm -C %s'.\n", spec->place, spec->name, spec->place);
	return fault || lacking ? -ENOENT : 0;
}

int gate_probe__plan(struct probe_plan *plan, const struct gate_probe *begin,
		     const struct gate_probe *end, struct target *target)
{
	const char *list = target->pid ?: target->tid, *fault;
	DECLARE_PROBE_ARRAY(pid_t, pids) = {};
	int err;

	for (const char *at = list; at; at = strchr(at, ',')) {
		at += *at == ',';
		*probe_append(&pids) = atoi(at);
	}

	plan->demangle = demangle;
	plan->notice = print_notice;
	plan->pids = pids.at;
	plan->nr_pids = pids.count;
	plan->all_processes = !list && !target__none(target);

	err = add_to_plan(plan, &begin->spec,
			  begin->spec.at_return ? GATE_BEGINS_AT_RETURN : GATE_BEGINS_AT_ENTRY) ?:
	      add_to_plan(plan, &end->spec,
			  end->spec.at_return ? GATE_ENDS_AT_RETURN : GATE_ENDS_AT_ENTRY);
	fault = err ? NULL : probe_plan__finish(plan, 0);
	if (fault)
		pr_err("%s\n", printable(fault));
	return fault ? -EINVAL : err;
}

static int add_link(struct gate_probe *probe, struct bpf_link *link)
{
	const struct probe_spec *spec = &probe->spec;
	char text[STRERR_BUFSIZE];
	int err = errno;

	if (link) {
		*probe_append(&probe->links) = link;
		return 0;
	}

	libbpf_strerror(err, text, sizeof(text));
	if (spec->type == PROBE_KERNEL)
		pr_err("Cannot probe the kernel function '%s': %s\n"
		       "Not every function can be probed. Try its caller.\n", spec->name, text);
	else if (err == ENOENT)
		pr_err("There is no tracepoint %s:%s.\n"
		       "See 'perf list tracepoint'. A program's path needs a slash: ./%s:%s\n",
		       spec->place, spec->name, spec->place, spec->name);
	else
		pr_err("Cannot attach to the tracepoint %s:%s: %s\n",
		       spec->place, spec->name, text);
	return -err;
}

int gate_probe__attach(struct gate_probe *probe, struct bpf_program *prog, bool parts)
{
	const struct gate_kernel_site *site, *end = probe->sites.at + probe->sites.count;
	const struct probe_spec *spec = &probe->spec;
	struct bpf_kprobe_opts opts = { .sz = sizeof(opts), .retprobe = spec->at_return };
	bool only_parts = true;
	int err = 0;

	if (spec->type == PROBE_TRACEPOINT)
		return add_link(probe,
				bpf_program__attach_tracepoint(prog, spec->place, spec->name));
	if (gate_probe__is_unique(probe))
		return add_link(probe, bpf_program__attach_kprobe_opts(prog, spec->name, &opts));

	for (site = probe->sites.at; site < end; site++)
		only_parts &= site->copy == PROBE_PART;

	for (site = probe->sites.at; site < end && !err; site++) {
		opts.offset = site->address;
		opts.bpf_cookie = site->copy == PROBE_PART && !only_parts;
		if (parts || !opts.bpf_cookie)
			err = add_link(probe, bpf_program__attach_kprobe_opts(prog, NULL, &opts));
	}
	return err;
}

__u64 gate_probe__missed(const struct gate_probe *probe)
{
	__u64 missed = 0;

	for (size_t i = 0; probe->spec.type == PROBE_KERNEL && i < probe->links.count; i++) {
		struct bpf_link_info info;
		__u32 size = sizeof(info);

		memset(&info, 0, sizeof(info));
		if (!bpf_link_get_info_by_fd(bpf_link__fd(probe->links.at[i]), &info, &size) &&
		    info.type == BPF_LINK_TYPE_PERF_EVENT)
			missed += info.perf_event.kprobe.missed;
	}
	return missed;
}

void gate_probe__detach(struct gate_probe *probe)
{
	while (probe->links.count)
		bpf_link__destroy(probe->links.at[--probe->links.count]);
}
