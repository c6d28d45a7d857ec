// SPDX-License-Identifier: GPL-2.0
/* Loading the programs of "bpfpmu func".  See load.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <bpf/bpf.h>

#include "cli/messages.h"
#include "func/load.h"
#include "lib/programs.h"
#include "lib/resched.h"

/* In all tasks, below the innermost that a task keeps itself. */
#define DEEP_KERNEL_CALLS	4096
#define DEEP_USER_CALLS		65536

#define MAX_MEMORY	(2ULL << 30)

/* A multi link attaches to any number of functions at once. */
static void load_kprobes(struct func_bpf *skel)
{
	struct bpf_program *pair[] = { skel->progs.kprobe_entry, skel->progs.kprobe_exit };

	if (has_kprobe_sessions()) {
		bpf_program__set_autoload(skel->progs.kprobe_session, true);
		return;
	}

	for (size_t i = 0; i < ARRAY_SIZE(pair); i++) {
		bpf_program__set_autoload(pair[i], true);
		if (kernel_has_type("bpf_kprobe_multi_link", BTF_KIND_STRUCT))
			bpf_program__set_expected_attach_type(pair[i], BPF_TRACE_KPROBE_MULTI);
	}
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

static void choose_programs(struct func_bpf *skel, const struct targets *targets, bool raw)
{
	bool uses[NR_METHODS] = {}, in_kernel = targets->nr_sites;

	for (int i = 0; i < targets->nr_sites; i++)
		uses[targets->sites[i].method] = true;

	if (uses[BY_TRAMPOLINE] || uses[BY_MULTI])
		load_trampolines(skel);
	if (uses[BY_KPROBE])
		load_kprobes(skel);
	probe_plan__prepare(&targets->plan, skel->obj, KNOWN_SITES);

	bpf_program__set_autoload(skel->progs.around_entry, !raw);
	bpf_program__set_autoload(skel->progs.around_exit, !raw);
	bpf_program__set_autoload(skel->progs.trigger, !raw && in_kernel);
	bpf_program__set_autoload(skel->progs.trigger_in_rcu, !raw && in_kernel);
	bpf_program__set_autoload(skel->progs.read_code, !raw && in_kernel);
	if (!raw && in_kernel && !ksym_named(KNOWN_KERNEL_FUNCTION, NULL))
		die(failure("the kernel lacks %s(), on which the probes are calibrated\n%s",
			    KNOWN_KERNEL_FUNCTION, "Use --raw, or a kernel with CONFIG_NET."));

	forbid_preemption(skel->obj);
}

/*
 * The pool has room for two returns for each function and CPU.  From Linux 6.7 on, each CPU has
 * a list that can hold them all, in a power of two of pointers.
 */
static __u64 return_pool_size(const struct targets *targets)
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

static void size_maps(struct func_bpf *skel, const struct targets *targets,
		      const struct func_settings *set)
{
	__u32 row_size = sizeof(struct row) + set->nr_events * sizeof(struct cell);
	__u32 deep = targets->plan.nr_sites ? DEEP_USER_CALLS : DEEP_KERNEL_CALLS;
	__u64 memory = 2ULL * set->nr_rows * row_size * possible_cpus() + return_pool_size(targets);

	if (memory > MAX_MEMORY)
		die(failure("%d functions on %d possible CPUs take %llu MiB; the limit is %llu\n%s",
			    targets->nr_functions, possible_cpus(), memory >> 20, MAX_MEMORY >> 20,
			    "Narrow the globs."));

	bpf_map__set_max_entries(skel->maps.site_costs, set->nr_kinds * set->nr_sites);
	bpf_map__set_max_entries(skel->maps.hit_costs, set->nr_kinds * PROBE_NR_STEPS);
	bpf_map__set_value_size(skel->maps.rows, row_size);
	bpf_map__set_max_entries(skel->maps.rows, 2 * set->nr_rows);
	bpf_map__set_max_entries(skel->maps.hists,
				 set->hist ? 2 * set->nr_rows * set->nr_events : 1);
	bpf_map__set_value_size(skel->maps.deep_calls, offsetof(struct call, events) +
				set->nr_events * sizeof(struct call_event));
	bpf_map__set_max_entries(skel->maps.deep_calls, deep);
	bpf_map__set_max_entries(skel->maps.deep_rows, DEEP_KERNEL_CALLS);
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

static void store_kinds(struct func_bpf *skel)
{
	__u64 *kinds = xalloc(possible_cpus(), sizeof(*kinds));
	int zero = 0;

	for (int cpu = 0; cpu < possible_cpus(); cpu++)
		kinds[cpu] = MAX(kind_of_cpu(cpu), 0);
	check_load(bpf_map_update_elem(bpf_map__fd(skel->maps.kinds), &zero, kinds, BPF_ANY));
	free(kinds);
}

static struct meter meter_of(struct func_bpf *skel)
{
	return (struct meter){
		.programs = {
			.trampoline = { skel->progs.trampoline_entry, skel->progs.trampoline_exit },
			.kprobe = { skel->progs.kprobe_entry, skel->progs.kprobe_exit },
			.session = skel->progs.kprobe_session,
		},
		.tables = {
			.rows = skel->maps.rows, .first_row = &skel->bss->first_row,
			.hists = skel->rodata_func->set.hist ? skel->maps.hists : NULL,
		},
		.around = { skel->progs.around_entry, skel->progs.around_exit },
		.triggers = { skel->progs.trigger, skel->progs.trigger_in_rcu },
		.read_code = skel->progs.read_code,
		.known = &skel->data_known->known, .object = skel->obj,
		.site_costs = skel->maps.site_costs, .hit_costs = skel->maps.hit_costs,
		.set = &skel->rodata_func->set,
	};
}

struct func_bpf *load_func(struct measurement *run, struct func_settings set)
{
	const struct targets *targets = &run->targets;
	struct func_bpf *skel = func_bpf__open();

	check_load(skel ? 0 : -errno);
	set.nr_events = run->events.count;
	set.nr_rows = targets->nr_rows + EXTRA_ROWS;
	set.nr_sites = targets->nr_sites + EXTRA_ROWS;
	set.nr_kinds = kinds_of_core();
	run->first_event = classify_events(&run->events, &set);
	if (targets->nr_sites && !set.raw)
		show_preempt_count(skel->obj, &set);
	skel->rodata_func->set = set;

	size_maps(skel, targets, &set);
	choose_programs(skel, targets, set.raw);
	check_load(func_bpf__load(skel));

	store_kinds(skel);
	run->meter = meter_of(skel);
	for (int i = 0; i < run->events.count; i++) {
		const struct counter *counter = &run->counters[swap_first(i, run->first_event)];

		store_counter(skel, i, counter);
		run->meter.events[i] = counter->event;
	}

	bpf_program__set_autoattach(skel->progs.trampoline_entry, false);
	bpf_program__set_autoattach(skel->progs.trampoline_exit, false);
	bpf_program__set_autoattach(skel->progs.kprobe_session, false);
	bpf_program__set_autoattach(skel->progs.trigger, false);
	check_load(func_bpf__attach(skel));
	return skel;
}
