// SPDX-License-Identifier: GPL-2.0
/* Loading the programs that measure calls.  See load.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <bpf/bpf.h>

#include "cli/options.h"
#include "func/load.h"
#include "lib/interrupts.h"
#include "lib/programs.h"
#include "lib/resched.h"

/* In all tasks, below the innermost that a task keeps itself. */
#define DEEP_KERNEL_CALLS	4096
#define DEEP_USER_CALLS		65536

/* The calls of one cell seldom fill more than a few octaves, of 256 buckets each. */
#define CELL_BUCKETS		4096
#define MAX_BUCKET_BITS		19

/* Each command has a skeleton of its own, and the same names in it. */
static struct bpf_object *object;

static struct bpf_program *program(const char *name)
{
	return bpf_object__find_program_by_name(object, name);
}

static struct bpf_map *map(const char *name)
{
	return bpf_object__find_map_by_name(object, name);
}

static void *section(const char *name)
{
	return bpf_map__initial_value(map(name), &(size_t){ 0 });
}

/* A multi link attaches to any number of functions at once. */
static void load_kprobes(bool raw)
{
	struct bpf_program *pair[] = { program("kprobe_entry"), program("kprobe_exit") };

	if (has_kprobe_sessions()) {
		bpf_program__set_autoload(program("kprobe_session"), true);
		bpf_program__set_autoload(program("known_hook"), !raw && returns_use_rethooks());
		return;
	}

	for (size_t i = 0; i < ARRAY_SIZE(pair); i++) {
		bpf_program__set_autoload(pair[i], true);
		if (kernel_has_type("bpf_kprobe_multi_link", BTF_KIND_STRUCT))
			bpf_program__set_expected_attach_type(pair[i], BPF_TRACE_KPROBE_MULTI);
	}
}

/* These are only templates, so any function will do that can be probed. */
static void load_trampolines(void)
{
	struct bpf_program *progs[] = { program("trampoline_entry"), program("trampoline_exit") };

	for (size_t i = 0; i < ARRAY_SIZE(progs); i++) {
		bpf_program__set_autoload(progs[i], true);
		check_load(bpf_program__set_attach_target(progs[i], 0, "vfs_write"));
	}
}

static void choose_programs(const struct targets *targets, const struct func_settings *set)
{
	bool uses[NR_METHODS] = {}, in_kernel = targets->nr_sites, raw = set->raw;

	for (int i = 0; i < targets->nr_sites; i++)
		uses[targets->sites[i].method] = true;

	if (uses[BY_TRAMPOLINE] || uses[BY_MULTI])
		load_trampolines();
	if (uses[BY_KPROBE])
		load_kprobes(raw);
	probe_plan__prepare(&targets->plan, object, KNOWN_SITES);

	bpf_program__set_autoload(program("around_entry"), !raw);
	bpf_program__set_autoload(program("around_exit"), !raw);
	bpf_program__set_autoload(program("trigger"), !raw && in_kernel);
	bpf_program__set_autoload(program("trigger_in_rcu"), !raw && in_kernel);
	bpf_program__set_autoload(program("read_code"), !raw && in_kernel);
	if (!raw && in_kernel && !ksym_named(KNOWN_KERNEL_FUNCTION, NULL))
		die(failure("the kernel lacks %s(), on which the probes are calibrated\n%s",
			    KNOWN_KERNEL_FUNCTION, "Use --raw, or a kernel with CONFIG_NET."));

	if (set->no_interrupts)
		or_die(choose_interrupt_programs(object));
	bpf_program__set_autoload(program("spin"), !raw && set->no_interrupts);
	forbid_preemption(object);
}

static __u8 bucket_bits(const struct func_settings *set)
{
	__u64 wanted = (__u64)(set->nr_tallies - EXTRA_ROWS) * set->nr_events * CELL_BUCKETS;

	return MIN(64 - __builtin_clzll(wanted), MAX_BUCKET_BITS);
}

static void size_maps(const struct targets *targets, const struct func_settings *set)
{
	__u32 size = sizeof(struct tally) + set->nr_events * sizeof(struct cell);
	__u32 deep = targets->plan.nr_sites ? DEEP_USER_CALLS : DEEP_KERNEL_CALLS;
	__u32 halves = options.scope.interval_ms ? 2 : 1, tallies = halves * set->nr_tallies;
	__u64 memory = (__u64)tallies * size * possible_cpus() + return_pool_size(targets);

	if (memory > MAX_PROBE_MEMORY)
		die(failure("%d functions on %d possible CPUs take %llu MiB; the limit is %llu\n%s",
			    targets->nr_functions, possible_cpus(), memory >> 20,
			    MAX_PROBE_MEMORY >> 20, !set->tree ? "Narrow the globs." :
			    return_pool_size(targets) > MAX_PROBE_MEMORY ?
			    "Use \"bpfpmu func\", or a newer kernel." : "Lower --max-nodes."));

	bpf_map__set_max_entries(map("site_costs"), set->nr_kinds * NR_COST_CLASSES);
	bpf_map__set_max_entries(map("hit_costs"), set->nr_kinds * PROBE_NR_STEPS);
	bpf_map__set_max_entries(map("interrupt_costs"), set->nr_kinds);
	bpf_map__set_value_size(map("tallies"), size);
	bpf_map__set_max_entries(map("tallies"), tallies);
	bpf_map__set_max_entries(map("buckets"), halves << set->bucket_bits);
	bpf_map__set_max_entries(map("hists"), set->hist ? tallies * set->nr_events : 1);
	bpf_map__set_value_size(map("deep_calls"), offsetof(struct call, events) +
				set->nr_events * sizeof(struct call_event));
	bpf_map__set_max_entries(map("deep_calls"), deep);
	bpf_map__set_max_entries(map("deep_rows"), DEEP_KERNEL_CALLS);
}

static void store_counter(int event, const struct counter *counter)
{
	int fd = bpf_map__fd(map(format_string("event%d", event)));

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (counter->fds[cpu] >= 0 &&
		    bpf_map_update_elem(fd, &cpu, &counter->fds[cpu], BPF_ANY))
			die(failure("BPF cannot read %s: %s\nLeave it out.", counter->event->name,
				    strerror(errno)));
	}
}

static void store_kinds(void)
{
	__u64 *kinds = xalloc(possible_cpus(), sizeof(*kinds));
	int zero = 0;

	for (int cpu = 0; cpu < possible_cpus(); cpu++)
		kinds[cpu] = MAX(kind_of_cpu(cpu), 0);
	check_load(bpf_map_update_elem(bpf_map__fd(map("kinds")), &zero, kinds, BPF_ANY));
	free(kinds);
}

static struct meter make_meter(void)
{
	const struct func_settings *set = section(".rodata.func");

	return (struct meter){
		.programs = {
			.trampoline = { program("trampoline_entry"), program("trampoline_exit") },
			.kprobe = { program("kprobe_entry"), program("kprobe_exit") },
			.session = program("kprobe_session"),
		},
		.tables = {
			.tallies = map("tallies"), .buckets = map("buckets"),
			.hists = set->hist ? map("hists") : NULL,
			.sums = section(".data.sums"), .set = set,
		},
		.around = { program("around_entry"), program("around_exit") },
		.triggers = { program("trigger"), program("trigger_in_rcu") },
		.read_code = program("read_code"), .known_hook = program("known_hook"),
		.spin = program("spin"), .known = section(".data.known"), .object = object,
		.site_costs = map("site_costs"), .hit_costs = map("hit_costs"),
		.interrupt_costs = map("interrupt_costs"), .set = set,
	};
}

void load_programs(struct measurement *run, struct bpf_object_skeleton *skeleton,
		   struct func_settings set)
{
	static const char * const attached_later[] = {
		"trampoline_entry", "trampoline_exit", "kprobe_session", "known_hook", "trigger",
	};
	const struct targets *targets = &run->targets;

	object = *skeleton->obj;
	set.nr_events = run->events.count;
	set.nr_rows = targets->nr_rows + EXTRA_ROWS;
	set.nr_kinds = kinds_of_core();
	set.bucket_bits = bucket_bits(&set);
	run->first_event = classify_events(&run->events, &set);
	if (targets->nr_sites && !set.raw)
		show_preempt_count(object, &set);
	*(struct func_settings *)section(".rodata.func") = set;

	size_maps(targets, &set);
	choose_programs(targets, &set);
	check_load(bpf_object__load_skeleton(skeleton));

	store_kinds();
	run->meter = make_meter();
	for (int i = 0; i < run->events.count; i++) {
		const struct counter *counter = &run->counters[swap_first(i, run->first_event)];

		store_counter(i, counter);
		run->meter.events[i] = counter->event;
	}

	for (size_t i = 0; i < ARRAY_SIZE(attached_later); i++)
		bpf_program__set_autoattach(program(attached_later[i]), false);
	check_load(bpf_object__attach_skeleton(skeleton));
	run->session.follow = section(".data.follow");
	run->session.followed = map("followed");
	run->session.object = object;
}
