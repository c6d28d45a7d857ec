// SPDX-License-Identifier: GPL-2.0
/* Attaching programs to functions.  See probes.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "lib/probes.h"
#include "lib/programs.h"

/* A tracing program is verified for one function, so each needs a copy. */
static struct error *attach_trampoline(struct probes *probes, const struct bpf_program *template,
				       const struct site *site)
{
	enum bpf_attach_type type = bpf_program__expected_attach_type(template);
	struct bpf_link_create_opts create;
	int prog, link;

	LIBBPF_OPTS(bpf_prog_load_opts, load, .expected_attach_type = type,
		    .attach_btf_id = site->btf.id, .attach_btf_obj_fd = site->btf.module_fd);

	/* libbpf wants the rest of the union to be zero, which no initialiser promises. */
	memset(&create, 0, sizeof(create));
	create.sz = sizeof(create);
	create.tracing.cookie = site->row;

	prog = bpf_prog_load(BPF_PROG_TYPE_TRACING, bpf_program__name(template), "GPL",
			     bpf_program__insns(template), bpf_program__insn_cnt(template), &load);
	link = prog < 0 ? prog : bpf_link_create(prog, 0, type, &create);
	if (link < 0)
		return failure("%s cannot be probed: %s\n%s", site->sym->name, strerror(-link),
			       link == -E2BIG ? "Too many programs are attached to it." :
						CANNOT_PROBE_REMEDY);

	probes->trampolines = grow(probes->trampolines, probes->nr_trampolines,
				   sizeof(*probes->trampolines));
	probes->trampolines[probes->nr_trampolines++] = (struct trampoline_link){
		type == BPF_TRACE_FENTRY ? site->row : -1, prog, link,
	};
	return NULL;
}

/* @site is the first of those that the link is for. */
static struct error *add_link(struct probes *probes, struct bpf_link *link, const struct site *site,
			      int count)
{
	if (!link)
		return failure("cannot probe %s%s: %s\n"
			       "\"bpfpmu check\" says what the kernel lacks.",
			       site->path ?: site->sym->name,
			       count > 1 && site->sym ? " and the others" : "", strerror(errno));

	probes->links = grow(probes->links, probes->nr_links, sizeof(link));
	probes->links[probes->nr_links++] = link;
	return NULL;
}

/* A uprobe for one process would not follow it into its children. */
static struct bpf_link *attach_one(struct bpf_program *prog, bool exit, const struct site *site)
{
	LIBBPF_OPTS(bpf_kprobe_opts, kernel, .bpf_cookie = site->row, .retprobe = exit);
	LIBBPF_OPTS(bpf_uprobe_opts, user, .bpf_cookie = site->row, .retprobe = exit);

	if (site->path)
		return bpf_program__attach_uprobe_opts(prog, -1, site->path, site->offset, &user);

	kernel.offset = site->sym->start;
	return bpf_program__attach_kprobe_opts(prog, NULL, &kernel);
}

/* @sites are all in the kernel, or all in one file. */
static struct error *attach_group(struct probes *probes, struct bpf_program *prog, bool exit,
				  const struct site *sites, int count)
{
	unsigned long *places = xalloc(count, sizeof(*places));
	__u64 *cookies = xalloc(count, sizeof(*cookies));
	struct error *err = NULL;
	struct bpf_link *link;

	LIBBPF_OPTS(bpf_kprobe_multi_opts, kernel, .addrs = places, .cookies = cookies,
		    .cnt = count, .retprobe = exit);
	LIBBPF_OPTS(bpf_uprobe_multi_opts, user, .offsets = places, .cookies = cookies,
		    .cnt = count, .retprobe = exit);

	for (int i = 0; i < count; i++) {
		places[i] = sites[i].path ? sites[i].offset : sites[i].sym->start;
		cookies[i] = sites[i].row;
	}

	switch (bpf_program__expected_attach_type(prog)) {
	case BPF_TRACE_KPROBE_MULTI:
		link = bpf_program__attach_kprobe_multi_opts(prog, NULL, &kernel);
		return add_link(probes, link, sites, count);
	case BPF_TRACE_UPROBE_MULTI:
		link = bpf_program__attach_uprobe_multi(prog, -1, sites->path, NULL, &user);
		return add_link(probes, link, sites, count);
	default:
		for (int i = 0; i < count && !err; i++)
			err = add_link(probes, attach_one(prog, exit, &sites[i]), &sites[i], 1);
		return err;
	}
}

static int by_group(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return strcmp(a->path ?: "", b->path ?: "") ?:
	       (a->method == BY_TRAMPOLINE) - (b->method == BY_TRAMPOLINE);
}

struct error *attach_sites(struct probes *probes, const struct probe_programs *programs,
			   const struct site *sites, int count)
{
	struct site *sorted = memcpy(xalloc(count, sizeof(*sites)), sites, count * sizeof(*sites));
	struct error *err = NULL;

	*probes = (struct probes){};
	qsort(sorted, count, sizeof(*sorted), by_group);
	for (struct site *site = sorted, *end; site < sorted + count && !err; site = end) {
		const struct program_pair *pair = site->path ? &programs->user : &programs->kernel;

		end = site + 1;
		if (site->method == BY_TRAMPOLINE) {
			err = attach_trampoline(probes, programs->trampoline.exit, site) ?:
			      attach_trampoline(probes, programs->trampoline.entry, site);
			continue;
		}

		while (end < sorted + count && !by_group(site, end))
			end++;
		err = attach_group(probes, pair->exit, true, site, end - site) ?:
		      attach_group(probes, pair->entry, false, site, end - site);
	}
	free(sorted);
	return err;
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
