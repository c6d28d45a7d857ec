// SPDX-License-Identifier: GPL-2.0
/* Loading and attaching the programs of "bpfpmu func".  See func_probes.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "func_probes.h"
#include "options.h"
#include "session.h"

static bool is_preemptible(void)
{
	char *modes = read_line("/sys/kernel/debug/sched/preempt");
	struct utsname names;

	uname(&names);
	return modes ? strstr(modes, "(full)") : strstr(names.version, "PREEMPT");
}

/* A multi link attaches to any number of functions at once. */
static void load_pair(struct bpf_program *entry, struct bpf_program *exit, const char *link_type,
		      enum bpf_attach_type multi)
{
	bpf_program__set_autoload(entry, true);
	bpf_program__set_autoload(exit, true);
	if (kernel_has_type(link_type, BTF_KIND_STRUCT)) {
		bpf_program__set_expected_attach_type(entry, multi);
		bpf_program__set_expected_attach_type(exit, multi);
	}
}

/* These are only templates, so any function will do that can be probed. */
static void load_trampolines(struct func_bpf *skel)
{
	struct bpf_program *progs[] = { skel->progs.trampoline_entry, skel->progs.trampoline_exit };

	for (int i = 0; i < COUNT_OF(progs); i++) {
		bpf_program__set_autoload(progs[i], true);
		check_load(bpf_program__set_attach_target(progs[i], 0, "vfs_write"));
	}
}

static void choose_programs(struct func_bpf *skel, const struct targets *targets)
{
	bool uses[NR_METHODS] = {};

	for (int i = 0; i < targets->nr_sites; i++)
		uses[targets->sites[i].method] = true;

	if (uses[BY_TRAMPOLINE])
		load_trampolines(skel);
	if (uses[BY_KPROBE])
		load_pair(skel->progs.kernel_entry, skel->progs.kernel_exit,
			  "bpf_kprobe_multi_link", BPF_TRACE_KPROBE_MULTI);
	if (uses[BY_STEPPED_UPROBE] || uses[BY_EMULATED_UPROBE])
		load_pair(skel->progs.user_entry, skel->progs.user_exit,
			  "bpf_uprobe_multi_link", BPF_TRACE_UPROBE_MULTI);

	bpf_program__set_autoload(skel->progs.around_entry, !options.raw);
	bpf_program__set_autoload(skel->progs.around_exit, !options.raw);
	bpf_program__set_autoload(skel->progs.trigger,
				  !options.raw && (uses[BY_TRAMPOLINE] || uses[BY_KPROBE]));
	if (bpf_program__autoload(skel->progs.trigger) && !ksym_named("bpf_fentry_test1", NULL))
		die("the kernel lacks bpf_fentry_test1(), on which the probes are calibrated\n"
		    "Use --raw, or a kernel with CONFIG_NET.");

	skel->rodata_func->set.unpreemptible = uses[BY_TRAMPOLINE] && is_preemptible() &&
					       kernel_has_at_probe();
}

static void store_counter(struct func_bpf *skel, int event, const struct counter *counter)
{
	struct bpf_map *map = bpf_object__find_map_by_name(skel->obj,
							   format_string("event%d", event));

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (counter->fds[cpu] >= 0 &&
		    bpf_map_update_elem(bpf_map__fd(map), &cpu, &counter->fds[cpu], BPF_ANY))
			die("BPF cannot read %s: %s\nLeave it out.", counter->event->name,
			    strerror(errno));
	}
}

struct func_bpf *load_func(const struct targets *targets, const struct counter *counters,
			   int nr_events)
{
	int nr_rows = targets->nr_functions + EXTRA_ROWS;
	struct func_bpf *skel = func_bpf__open();

	check_load(skel ? 0 : -errno);
	skel->rodata_func->set = (struct func_settings){
		.nr_events = nr_events, .nr_rows = nr_rows,
		.raw = options.raw, .hist = options.hist,
	};
	bpf_map__set_max_entries(skel->maps.overheads, nr_rows);
	bpf_map__set_max_entries(skel->maps.rows, 2 * nr_rows);
	bpf_map__set_max_entries(skel->maps.cells, 2 * nr_rows * nr_events);
	bpf_map__set_max_entries(skel->maps.hists, options.hist ? 2 * nr_rows * nr_events : 1);
	choose_programs(skel, targets);
	check_load(func_bpf__load(skel));

	for (int i = 0; i < nr_events; i++)
		store_counter(skel, i, &counters[i]);

	bpf_program__set_autoattach(skel->progs.trampoline_entry, false);
	bpf_program__set_autoattach(skel->progs.trampoline_exit, false);
	bpf_program__set_autoattach(skel->progs.trigger, false);
	check_load(func_bpf__attach(skel));
	return skel;
}

/* A tracing program is verified for one function, so each needs a copy. */
static void attach_trampoline(struct probes *probes, const struct bpf_program *template,
			      const struct site *site)
{
	enum bpf_attach_type type = bpf_program__expected_attach_type(template);
	struct bpf_prog_load_opts load = {
		.sz = sizeof(load), .expected_attach_type = type,
		.attach_btf_id = site->btf.id, .attach_btf_obj_fd = site->btf.module_fd,
	};
	struct bpf_link_create_opts create;
	int prog, link;

	memset(&create, 0, sizeof(create));
	create.sz = sizeof(create);
	create.tracing.cookie = site->row;

	prog = bpf_prog_load(BPF_PROG_TYPE_TRACING, bpf_program__name(template), "GPL",
			     bpf_program__insns(template), bpf_program__insn_cnt(template), &load);
	link = prog < 0 ? prog : bpf_link_create(prog, 0, type, &create);
	if (link < 0)
		die("%s cannot be probed: %s\n%s", site->sym->name, strerror(-link),
		    link == -E2BIG ? "Too many programs are attached to it." : CANNOT_PROBE_REMEDY);

	probes->trampolines = grow(probes->trampolines, probes->nr_trampolines,
				   sizeof(*probes->trampolines));
	probes->trampolines[probes->nr_trampolines++] = (struct trampoline_link){
		type == BPF_TRACE_FENTRY ? site->row : -1, prog, link,
	};
}

/* @site is the first of those that the link is for. */
static void add_link(struct probes *probes, struct bpf_link *link, const struct site *site,
		     int count)
{
	if (!link)
		die("cannot probe %s%s: %s\n\"bpfpmu check\" says what the kernel lacks.",
		    site->path ?: site->sym->name, count > 1 && site->sym ? " and the others" : "",
		    strerror(errno));

	probes->links = grow(probes->links, probes->nr_links, sizeof(link));
	probes->links[probes->nr_links++] = link;
}

/* A uprobe for one process would not follow it into its children. */
static struct bpf_link *attach_one(struct bpf_program *prog, bool exit, const struct site *site)
{
	struct bpf_kprobe_opts kernel = {
		.sz = sizeof(kernel), .bpf_cookie = site->row, .retprobe = exit,
	};
	struct bpf_uprobe_opts user = {
		.sz = sizeof(user), .bpf_cookie = site->row, .retprobe = exit,
	};

	if (site->path)
		return bpf_program__attach_uprobe_opts(prog, -1, site->path, site->offset, &user);

	kernel.offset = site->sym->start;
	return bpf_program__attach_kprobe_opts(prog, NULL, &kernel);
}

/* @sites are all in the kernel, or all in one file. */
static void attach_group(struct probes *probes, struct bpf_program *prog, bool exit,
			 const struct site *sites, int count)
{
	unsigned long *places = xalloc(count, sizeof(*places));
	__u64 *cookies = xalloc(count, sizeof(*cookies));
	struct bpf_kprobe_multi_opts kernel = {
		.sz = sizeof(kernel), .addrs = places, .cookies = cookies, .cnt = count,
		.retprobe = exit,
	};
	struct bpf_uprobe_multi_opts user = {
		.sz = sizeof(user), .offsets = places, .cookies = cookies, .cnt = count,
		.retprobe = exit,
	};

	for (int i = 0; i < count; i++) {
		places[i] = sites[i].path ? sites[i].offset : sites[i].sym->start;
		cookies[i] = sites[i].row;
	}

	switch (bpf_program__expected_attach_type(prog)) {
	case BPF_TRACE_KPROBE_MULTI:
		add_link(probes, bpf_program__attach_kprobe_multi_opts(prog, NULL, &kernel), sites,
			 count);
		break;
	case BPF_TRACE_UPROBE_MULTI:
		add_link(probes,
			 bpf_program__attach_uprobe_multi(prog, -1, sites->path, NULL, &user),
			 sites, count);
		break;
	default:
		for (int i = 0; i < count; i++)
			add_link(probes, attach_one(prog, exit, &sites[i]), &sites[i], 1);
	}
}

static int by_group(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return strcmp(a->path ?: "", b->path ?: "") ?:
	       (a->method == BY_TRAMPOLINE) - (b->method == BY_TRAMPOLINE);
}

struct probes attach_sites(struct func_bpf *skel, const struct site *sites, int count)
{
	struct site *sorted = memcpy(xalloc(count, sizeof(*sites)), sites, count * sizeof(*sites));
	struct probes probes = {};

	qsort(sorted, count, sizeof(*sorted), by_group);
	for (struct site *site = sorted, *end; site < sorted + count; site = end) {
		end = site + 1;
		if (site->method == BY_TRAMPOLINE) {
			attach_trampoline(&probes, skel->progs.trampoline_exit, site);
			attach_trampoline(&probes, skel->progs.trampoline_entry, site);
			continue;
		}

		while (end < sorted + count && !by_group(site, end))
			end++;
		attach_group(&probes, site->path ? skel->progs.user_exit : skel->progs.kernel_exit,
			     true, site, end - site);
		attach_group(&probes,
			     site->path ? skel->progs.user_entry : skel->progs.kernel_entry,
			     false, site, end - site);
	}
	return probes;
}

void detach_sites(struct probes *probes)
{
	while (probes->nr_links)
		bpf_link__destroy(probes->links[--probes->nr_links]);

	while (probes->nr_trampolines) {
		close(probes->trampolines[--probes->nr_trampolines].link);
		close(probes->trampolines[probes->nr_trampolines].prog);
	}
}

__u64 skipped_in_row(const struct probes *probes, int row)
{
	for (int i = 0; i < probes->nr_trampolines; i++) {
		if (probes->trampolines[i].row == row)
			return count_skipped(probes->trampolines[i].prog);
	}
	return 0;
}

__u64 skipped_kprobes(const struct func_bpf *skel)
{
	return count_skipped(bpf_program__fd(skel->progs.kernel_entry));
}
