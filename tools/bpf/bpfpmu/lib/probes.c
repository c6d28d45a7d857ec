// SPDX-License-Identifier: GPL-2.0
/* Attaching programs to kernel functions.  See probes.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "bpf/calls.h"
#include "lib/probes.h"
#include "lib/programs.h"

static __u64 cookie_of(const struct site *site)
{
	union cookie cookie = { .site = site->number, .row = site->row, .part = site->part };

	return cookie.word;
}

/* A tracing program is verified for one function, so each needs a copy. */
static struct error *attach_trampoline(struct probes *probes, const struct bpf_program *template,
				       const struct site *site)
{
	enum bpf_attach_type type = bpf_program__expected_attach_type(template);
	struct bpf_link_create_opts create;
	int prog, link;

	LIBBPF_OPTS(bpf_prog_load_opts, load, .expected_attach_type = type,
		    .attach_btf_id = site->btf.id, .attach_btf_obj_fd = site->btf.module_fd,
		    .prog_flags = bpf_program__flags(template));

	/* libbpf wants the rest of the union to be zero, which no initialiser promises. */
	memset(&create, 0, sizeof(create));
	create.sz = sizeof(create);
	create.tracing.cookie = cookie_of(site);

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
		site->row, type == BPF_TRACE_FEXIT, prog, link,
	};
	return NULL;
}

static struct error *attach_kprobes(struct probes *probes, struct bpf_program *prog, bool exit,
				    const struct site *sites, int count)
{
	unsigned long *addresses = xalloc(count, sizeof(*addresses));
	__u64 *cookies = xalloc(count, sizeof(*cookies));
	const struct site *first = NULL;
	struct bpf_kprobe_multi_opts opts = {
		.sz = sizeof(opts), .addrs = addresses, .cookies = cookies, .retprobe = exit,
	};
	struct bpf_link *link;

	for (const struct site *site = sites; site < sites + count; site++) {
		if (site->method != BY_KPROBE)
			continue;
		first = first ?: site;
		addresses[opts.cnt] = site->sym->start;
		cookies[opts.cnt++] = cookie_of(site);
	}

	for (size_t done = 0; done < opts.cnt;) {
		LIBBPF_OPTS(bpf_kprobe_opts, one, .bpf_cookie = cookies[done], .retprobe = exit,
			    .offset = addresses[done]);
		bool multi = bpf_program__expected_attach_type(prog) == BPF_TRACE_KPROBE_MULTI;

		link = multi ? bpf_program__attach_kprobe_multi_opts(prog, NULL, &opts) :
			       bpf_program__attach_kprobe_opts(prog, NULL, &one);
		if (!link)
			return failure("cannot probe %s%s: %s\n%s", first->sym->name,
				       opts.cnt > 1 ? " and the others" : "", strerror(errno),
				       "\"bpfpmu check\" says what the kernel lacks.");

		probes->links = grow(probes->links, probes->nr_links, sizeof(link));
		probes->links[probes->nr_links++] = link;
		done += multi ? opts.cnt : 1;
	}
	free(addresses);
	free(cookies);
	return NULL;
}

struct error *attach_sites(struct probes *probes, const struct probe_programs *programs,
			   const struct site *sites, int count)
{
	struct error *err;

	*probes = (struct probes){};
	err = attach_kprobes(probes, programs->kernel.exit, true, sites, count) ?:
	      attach_kprobes(probes, programs->kernel.entry, false, sites, count);

	for (const struct site *site = sites; site < sites + count && !err; site++) {
		if (site->method == BY_TRAMPOLINE)
			err = attach_trampoline(probes, programs->trampoline.exit, site) ?:
			      attach_trampoline(probes, programs->trampoline.entry, site);
	}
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

__u64 skipped_in_row(const struct probes *probes, int row, bool exit)
{
	__u64 skipped = 0;

	for (int i = 0; i < probes->nr_trampolines; i++) {
		if (probes->trampolines[i].row == row && probes->trampolines[i].exit == exit)
			skipped += count_skipped(probes->trampolines[i].prog);
	}
	return skipped;
}
