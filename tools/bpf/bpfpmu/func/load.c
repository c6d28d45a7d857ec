// SPDX-License-Identifier: GPL-2.0
/* Loading the programs of "bpfpmu func".  See load.h. */
#include <errno.h>
#include <string.h>

#include <bpf/bpf.h>

#include "cli/messages.h"
#include "func/load.h"
#include "lib/programs.h"

/* A multi link attaches to any number of functions at once. */
static void load_kprobe(struct bpf_program *prog)
{
	bpf_program__set_autoload(prog, true);
	if (kernel_has_type("bpf_kprobe_multi_link", BTF_KIND_STRUCT))
		bpf_program__set_expected_attach_type(prog, BPF_TRACE_KPROBE_MULTI);
}

/* These are only templates, so any function will do that can be probed. */
static void load_trampolines(struct func_bpf *skel)
{
	struct bpf_program *progs[] = { skel->progs.trampoline_entry, skel->progs.trampoline_exit };

	for (size_t i = 0; i < ARRAY_SIZE(progs); i++) {
		bpf_program__set_autoload(progs[i], true);
		check_load(bpf_program__set_attach_target(progs[i], 0, "vfs_write"));
	}
}

static void choose_programs(struct func_bpf *skel, const struct targets *targets)
{
	bool uses[NR_METHODS] = {}, raw = skel->rodata_func->set.raw;

	for (int i = 0; i < targets->nr_sites; i++)
		uses[targets->sites[i].method] = true;

	if (uses[BY_TRAMPOLINE])
		load_trampolines(skel);
	if (uses[BY_KPROBE]) {
		load_kprobe(skel->progs.kernel_entry);
		load_kprobe(skel->progs.kernel_exit);
	}
	probe_plan__prepare(&targets->plan, skel->obj, KNOWN_SITES);

	bpf_program__set_autoload(skel->progs.around_entry, !raw);
	bpf_program__set_autoload(skel->progs.around_exit, !raw);
	bpf_program__set_autoload(skel->progs.trigger,
				  !raw && (uses[BY_TRAMPOLINE] || uses[BY_KPROBE]));
	if (bpf_program__autoload(skel->progs.trigger) && !ksym_named("bpf_fentry_test1", NULL))
		die(failure("the kernel lacks bpf_fentry_test1(), on which the probes are %s",
			    "calibrated\nUse --raw, or a kernel with CONFIG_NET."));

	forbid_preemption(skel->obj);
}

static void store_counter(struct func_bpf *skel, int event, const struct counter *counter)
{
	struct bpf_map *map = bpf_object__find_map_by_name(skel->obj,
							   format_string("event%d", event));

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (counter->fds[cpu] >= 0 &&
		    bpf_map_update_elem(bpf_map__fd(map), &cpu, &counter->fds[cpu], BPF_ANY))
			die(failure("BPF cannot read %s: %s\nLeave it out.", counter->event->name,
				    strerror(errno)));
	}
}

struct func_bpf *load_func(const struct targets *targets, const struct counter *counters,
			   struct func_settings set)
{
	int nr_rows = targets->nr_rows + EXTRA_ROWS, nr_events = set.nr_events;
	struct func_bpf *skel = func_bpf__open();

	check_load(skel ? 0 : -errno);
	set.nr_rows = nr_rows;
	set.nr_sites = targets->nr_sites + EXTRA_ROWS;
	skel->rodata_func->set = set;
	bpf_map__set_max_entries(skel->maps.overheads, set.nr_sites);
	bpf_map__set_max_entries(skel->maps.rows, 2 * nr_rows);
	bpf_map__set_max_entries(skel->maps.cells, 2 * nr_rows * nr_events);
	bpf_map__set_max_entries(skel->maps.hists, set.hist ? 2 * nr_rows * nr_events : 1);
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

struct meter meter_of(struct func_bpf *skel)
{
	return (struct meter){
		.programs = {
			.trampoline = { skel->progs.trampoline_entry, skel->progs.trampoline_exit },
			.kernel = { skel->progs.kernel_entry, skel->progs.kernel_exit },
		},
		.tables = {
			.rows = skel->maps.rows, .cells = skel->maps.cells,
			.hists = skel->rodata_func->set.hist ? skel->maps.hists : NULL,
			.half = &skel->bss->half,
		},
		.around = { skel->progs.around_entry, skel->progs.around_exit },
		.trigger = skel->progs.trigger, .object = skel->obj,
		.overheads = skel->maps.overheads, .hit_costs = skel->maps.hit_costs,
		.tasks = skel->maps.tasks,
		.set = &skel->rodata_func->set,
	};
}
