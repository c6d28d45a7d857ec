// SPDX-License-Identifier: GPL-2.0
/* Loading and attaching the programs of "bpfpmu why".  See load.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf.h>

#include "cli/options.h"
#include "lib/probes.h"
#include "lib/programs.h"
#include "why/code.h"
#include "why/load.h"
#include "why/why.skel.h"

static struct why_bpf *skel;

static const __u8 *read_code(__u64 address)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);

	skel->data_why->shared.address = address;
	if (bpf_prog_test_run_opts(bpf_program__fd(skel->progs.read_code), &run) || run.retval)
		return NULL;
	return skel->data_why->shared.code;
}

/* To the sites whose roles are from @first to @last. */
static struct bpf_link *attach_sessions(const struct roots *roots, struct bpf_program *prog,
					enum role first, enum role last)
{
	int nr_sites = roots->targets.nr_sites;
	unsigned long *addresses = xalloc(nr_sites, sizeof(*addresses));
	__u64 *cookies = xalloc(nr_sites, sizeof(*cookies));
	struct bpf_kprobe_multi_opts opts = {
		.sz = sizeof(opts), .addrs = addresses, .cookies = cookies, .session = true,
	};
	struct bpf_link *link;

	for (int i = 0; i < nr_sites; i++) {
		union why_cookie cookie = roots->cookies[i];

		if (cookie.word && cookie.role >= first && cookie.role <= last) {
			addresses[opts.cnt] = roots->targets.sites[i].sym->start;
			cookies[opts.cnt++] = cookie.word;
		}
	}

	link = opts.cnt ? bpf_program__attach_kprobe_multi_opts(prog, NULL, &opts) : NULL;
	if (opts.cnt && !link)
		die(failure("cannot probe the %s: %s\n\"bpfpmu check\" says what the kernel lacks.",
			    first == ROLE_ROOT ? "functions" : "callees", strerror(errno)));
	free(addresses);
	free(cookies);
	return link;
}

static void choose_programs(const struct roots *roots, bool trampoline)
{
	struct bpf_program *pair[] = { skel->progs.trampoline_entry, skel->progs.trampoline_exit };
	const struct site *site = roots->targets.sites;

	for (size_t i = 0; trampoline && i < ARRAY_SIZE(pair); i++) {
		bpf_program__set_autoload(pair[i], true);
		check_load(bpf_program__set_attach_target(pair[i], 0, site->btf.name));
	}
	bpf_program__set_autoload(skel->progs.on_root, !trampoline);
	bpf_program__set_autoload(skel->progs.on_callee, !roots->shallow);
	bpf_program__set_autoload(skel->progs.on_interrupt, !roots->shallow);
	bpf_program__set_autoattach(skel->progs.on_interrupt, false);
	bpf_program__set_autoattach(skel->progs.on_root, false);
	bpf_program__set_autoattach(skel->progs.on_callee, false);
	forbid_preemption(skel->obj);
}

struct why_programs attach_programs(const struct roots *roots, const struct counter *recorder,
				    int only_error, struct run *run)
{
	bool trampoline = roots->by_trampoline;

	skel = why_bpf__open();
	check_load(skel ? 0 : -errno);
	skel->rodata_why->set = (struct why_settings){
		.trampoline_cookie = roots->cookies->word, .only_error = only_error,
		.pid_namespace = own_pid_namespace(), .snapshots = !!recorder,
		.at_probe = recorder && kernel_has_at_probe(),
	};
	choose_programs(roots, trampoline);
	check_load(why_bpf__load(skel) ?: why_bpf__attach(skel));

	for (int cpu = 0; recorder && cpu < possible_cpus(); cpu++) {
		if (recorder->fds[cpu] >= 0)
			check_load(bpf_map_update_elem(bpf_map__fd(skel->maps.recorders), &cpu,
						       &recorder->fds[cpu], BPF_ANY));
	}
	if (!trampoline)
		skel->links.on_root = attach_sessions(roots, skel->progs.on_root, ROLE_ROOT,
						      ROLE_PART);
	if (!roots->shallow)
		skel->links.on_callee = attach_sessions(roots, skel->progs.on_callee, ROLE_CALLEE,
							ROLE_SWITCH_ENDS);
	if (!roots->shallow && recorder)
		skel->links.on_interrupt = attach_sessions(roots, skel->progs.on_interrupt,
							   ROLE_INTERRUPT_BEGINS,
							   ROLE_INTERRUPT_ENDS);

	set_code_reader(read_code);
	run->follow = &skel->data_follow->follow;
	run->followed = skel->maps.followed;
	run->object = skel->obj;
	return (struct why_programs){
		&skel->data_why->shared, bpf_map__fd(skel->maps.ring), skel->progs.on_condition,
	};
}

__u64 skipped_roots(void)
{
	if (!skel->links.on_root)
		return count_skipped(bpf_program__fd(skel->progs.trampoline_exit));

	return count_skipped(bpf_program__fd(skel->progs.on_root)) +
	       missed_by_link(bpf_link__fd(skel->links.on_root));
}

void detach_callees(void)
{
	bpf_link__destroy(skel->links.on_callee);
	skel->links.on_callee = NULL;
}
