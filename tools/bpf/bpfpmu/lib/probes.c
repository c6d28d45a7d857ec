// SPDX-License-Identifier: GPL-2.0
/* Attaching programs to kernel functions.  See probes.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "bpf/calls.h"
#include "lib/multi.h"
#include "lib/probes.h"
#include "lib/programs.h"

static __u64 cookie_of(const struct site *site)
{
	union cookie cookie = {
		.row = site->row, .cost_class = site->cost_class, .part = site->part,
	};

	return cookie.word;
}

static void add_link(struct probes *probes, struct probe_link link)
{
	probes->links = grow(probes->links, probes->count, sizeof(link));
	probes->links[probes->count++] = link;
}

static int load_copy(const struct bpf_program *template, enum bpf_attach_type type, int btf_id,
		     int module_fd)
{
	LIBBPF_OPTS(bpf_prog_load_opts, load, .expected_attach_type = type,
		    .attach_btf_id = btf_id, .attach_btf_obj_fd = module_fd,
		    .prog_flags = bpf_program__flags(template));

	return bpf_prog_load(BPF_PROG_TYPE_TRACING, bpf_program__name(template), "GPL",
			     bpf_program__insns(template), bpf_program__insn_cnt(template), &load);
}

static struct error *cannot_attach(const struct site *first, int count, int code)
{
	return failure("%s%s cannot be probed: %s\n%s", first->sym->name,
		       count > 1 ? " and the others" : "", strerror(code),
		       code == E2BIG ? "Too many programs are attached." :
		       count > 1 ? "\"bpfpmu check\" says what the kernel lacks." :
				   CANNOT_PROBE_REMEDY);
}

/* A tracing program is verified for one function, so each needs a copy. */
static struct error *attach_trampoline(struct probes *probes, const struct bpf_program *template,
				       const struct site *site)
{
	enum bpf_attach_type type = bpf_program__expected_attach_type(template);
	int prog = load_copy(template, type, site->btf.id, site->btf.module_fd), link;
	struct bpf_link_create_opts create;

	/* libbpf wants the rest of the union to be zero, which no initialiser promises. */
	memset(&create, 0, sizeof(create));
	create.sz = sizeof(create);
	create.tracing.cookie = cookie_of(site);

	link = prog < 0 ? prog : bpf_link_create(prog, 0, type, &create);
	if (link < 0)
		return cannot_attach(site, 1, -link);

	add_link(probes, (struct probe_link){
		BY_TRAMPOLINE, site->row, type == BPF_TRACE_FEXIT, prog, link, NULL,
	});
	return NULL;
}

/* The sites of @first's module, from it on, take one copy and one link. */
static struct error *attach_multi(struct probes *probes, const struct bpf_program *template,
				  const struct site *first, const struct site *end)
{
	bool exit = bpf_program__expected_attach_type(template) == BPF_TRACE_FEXIT;
	int prog = load_copy(template, multi_attach_type(exit), 0, first->btf.module_fd), link;
	__u64 *cookies = xalloc(end - first, sizeof(*cookies));
	__u32 *ids = xalloc(end - first, sizeof(*ids)), count = 0;

	for (const struct site *site = first; site < end; site++) {
		if (site->method == BY_MULTI && site->btf.btf == first->btf.btf) {
			ids[count] = site->btf.id;
			cookies[count++] = cookie_of(site);
		}
	}

	link = prog < 0 ? prog : create_multi_link(prog, exit, ids, cookies, count);
	free(cookies);
	free(ids);
	if (link < 0)
		return cannot_attach(first, count, -link);

	add_link(probes, (struct probe_link){ BY_MULTI, -1, exit, prog, link, NULL });
	return NULL;
}

static bool is_first_of_module(const struct site *sites, const struct site *site)
{
	for (const struct site *other = site; other-- > sites;) {
		if (other->method == BY_MULTI && other->btf.btf == site->btf.btf)
			return false;
	}
	return true;
}

static struct error *attach_kprobes(struct probes *probes, struct bpf_program *prog, bool exit,
				    const struct site *sites, int count)
{
	enum bpf_attach_type type = bpf_program__expected_attach_type(prog);
	bool multi = type == BPF_TRACE_KPROBE_MULTI || type == BPF_TRACE_KPROBE_SESSION;
	unsigned long *addresses = xalloc(count, sizeof(*addresses));
	__u64 *cookies = xalloc(count, sizeof(*cookies));
	const struct site *first = NULL;
	struct bpf_kprobe_multi_opts opts = {
		.sz = sizeof(opts), .addrs = addresses, .cookies = cookies, .retprobe = exit,
		.session = type == BPF_TRACE_KPROBE_SESSION,
	};
	struct bpf_link *link;

	for (const struct site *site = sites; site < sites + count; site++) {
		if (site->method != BY_KPROBE)
			continue;
		first = first ?: site;
		addresses[opts.cnt] = site->sym->start;
		cookies[opts.cnt++] = cookie_of(site);
	}

	for (size_t done = 0; done < opts.cnt; done += multi ? opts.cnt : 1) {
		LIBBPF_OPTS(bpf_kprobe_opts, one, .bpf_cookie = cookies[done], .retprobe = exit,
			    .offset = addresses[done]);

		link = multi ? bpf_program__attach_kprobe_multi_opts(prog, NULL, &opts) :
			       bpf_program__attach_kprobe_opts(prog, NULL, &one);
		if (!link)
			return cannot_attach(first, opts.cnt, errno);

		add_link(probes, (struct probe_link){
			BY_KPROBE, -1, exit, bpf_program__fd(prog), bpf_link__fd(link), link,
		});
	}
	free(addresses);
	free(cookies);
	return NULL;
}

struct error *attach_sites(struct probes *probes, const struct probe_programs *programs,
			   const struct site *sites, int count)
{
	const struct program_pair *trampoline = &programs->trampoline;
	const struct site *end = sites + count;
	struct error *err;

	*probes = (struct probes){};
	if (bpf_program__autoload(programs->session))
		err = attach_kprobes(probes, programs->session, false, sites, count);
	else
		err = attach_kprobes(probes, programs->kprobe.exit, true, sites, count) ?:
		      attach_kprobes(probes, programs->kprobe.entry, false, sites, count);

	for (const struct site *site = sites; site < end && !err; site++) {
		if (site->method == BY_TRAMPOLINE)
			err = attach_trampoline(probes, trampoline->exit, site) ?:
			      attach_trampoline(probes, trampoline->entry, site);
		else if (site->method == BY_MULTI && is_first_of_module(sites, site))
			err = attach_multi(probes, trampoline->exit, site, end) ?:
			      attach_multi(probes, trampoline->entry, site, end);
	}
	return err;
}

void detach_sites(struct probes *probes)
{
	while (probes->count) {
		const struct probe_link *link = &probes->links[--probes->count];

		if (link->link) {
			bpf_link__destroy(link->link);
		} else {
			close(link->fd);
			close(link->prog);
		}
	}
}

__u64 skipped_in_row(const struct probes *probes, int row, bool exit)
{
	__u64 skipped = 0;

	for (int i = 0; i < probes->count; i++) {
		if (probes->links[i].row == row && probes->links[i].exit == exit)
			skipped += count_skipped(probes->links[i].prog);
	}
	return skipped;
}

__u64 missed_by_link(int fd)
{
	struct bpf_link_info info;
	__u32 size = sizeof(info);

	memset(&info, 0, sizeof(info));
	if (bpf_link_get_info_by_fd(fd, &info, &size) || info.type != BPF_LINK_TYPE_KPROBE_MULTI)
		return 0;
	return info.kprobe_multi.missed;
}

__u64 skipped_by_method(const struct probes *probes, enum method method, bool exit)
{
	__u64 skipped = 0;
	int last = -1;

	for (const struct probe_link *link = probes->links; link < probes->links + probes->count;
	     link++) {
		if (link->method != method || link->exit != exit)
			continue;
		skipped += missed_by_link(link->fd);
		if (link->prog != last)
			skipped += count_skipped(link->prog);
		last = link->prog;
	}
	return skipped;
}

/*
 * The pool has room for two returns for each function and CPU.  From Linux 6.7 on, each CPU has
 * a list that can hold them all, in a power of two of pointers.
 */
__u64 return_pool_size(const struct targets *targets)
{
	__u64 cpus = possible_cpus(), nodes = 0, list = 1;

	for (int i = 0; i < targets->nr_sites; i++)
		nodes += targets->sites[i].method == BY_KPROBE ? 2 * cpus : 0;
	if (!nodes || !returns_need_a_pool() || !ksym_named("objpool_init", NULL))
		return 0;

	while (list < nodes)
		list *= 2;
	return cpus * list * sizeof(void *);
}
