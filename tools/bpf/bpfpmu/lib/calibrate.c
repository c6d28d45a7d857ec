// SPDX-License-Identifier: GPL-2.0
/*
 * What probes cost.  bpf/kernel_calls.bpf.h and bpf/user_calls.bpf.h have the pictures.
 *
 * For each way of probing that is in use, a function of known length is probed in that way.
 * Its least count, less its length, is the cost.  For a kernel function that is only the
 * inner overhead; a call around it, with and without the probes, gives the outer one.
 */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "lib/calibrate.h"
#include "lib/known.h"

#define RUNS	64

/* One cpu_set_t has room for only 1,024 CPUs. */
#define MAX_CPU_SETS	(8192 / CPU_SETSIZE)

struct least {
	__s64 inside[MAX_EVENTS], around[MAX_EVENTS];
	bool counted[MAX_EVENTS];
};

static int run_program(struct bpf_program *prog)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts);

	return bpf_prog_test_run_opts(bpf_program__fd(prog), &opts);
}

static struct error *run_known(const struct meter *meter, const struct known *known)
{
	int ret = 0;

	for (int i = 0; i < RUNS && !ret; i++) {
		ret = run_program(meter->around.entry);
		if (known->in_user_space)
			known->in_user_space();
		else
			ret = ret ?: run_program(meter->trigger);
		ret = ret ?: run_program(meter->around.exit);
	}
	return ret ? failure("cannot calibrate the probes: %s\nUse --raw.", strerror(-ret)) : NULL;
}

/*
 * An event is not counted everywhere on a hybrid CPU, or where it lost its counter.
 * A read that fails takes another path, so a CPU that counts them all is the best.
 */
static struct error *measure(const struct meter *meter, const struct known *known,
			     struct least *least)
{
	const struct func_settings *set = meter->set;
	int first = (set->nr_rows - EXTRA_ROWS) * set->nr_events;
	struct error *err = NULL;
	cpu_set_t allowed[MAX_CPU_SETS], one[MAX_CPU_SETS];
	bool all = false;

	if (sched_getaffinity(0, sizeof(allowed), allowed))
		return failure("cannot read this task's CPUs: %s\nUse --raw.", strerror(errno));

	for (int cpu = 0; cpu < possible_cpus() && !all; cpu++) {
		struct tables tables;

		CPU_ZERO_S(sizeof(one), one);
		CPU_SET_S(cpu, sizeof(one), one);
		if (sched_setaffinity(0, sizeof(one), one))
			continue;

		err = run_known(meter, known) ?: take_tables(&tables, &meter->tables, false);
		if (err)
			break;

		all = true;
		for (__u32 i = 0; i < set->nr_events; i++)
			all &= !!tables.cells[first + set->nr_events + i].counted;

		for (__u32 i = 0; i < set->nr_events; i++) {
			const struct cell *inside = &tables.cells[first + i];
			const struct cell *around = inside + set->nr_events;

			if (all || (around->counted && !least->counted[i])) {
				least->inside[i] = inside->counted ? ~inside->inverted_min : 0;
				least->around[i] = ~around->inverted_min;
				least->counted[i] = true;
			}
		}
		free_tables(&tables);
	}
	sched_setaffinity(0, sizeof(allowed), allowed);
	return err;
}

static bool counts_ring(const struct event *event, bool user)
{
	const struct perf_event_attr *attr = &event->variants[0].attr;

	return user ? !attr->exclude_user : !attr->exclude_kernel;
}

/* For a few plain instructions, a cycle each is as good a guess as any. */
static bool counts_instructions(const struct event *event)
{
	return event_is_instructions(event) || event_is(event, PERF_COUNT_HW_CPU_CYCLES);
}

/* What the function itself counts, for the events of which that is known. */
static int own_count(const struct known *known, const struct event *event)
{
	if (!counts_ring(event, known->in_user_space))
		return 0;

	if (counts_instructions(event))
		return known->instructions;
	return event_is(event, PERF_COUNT_HW_BRANCH_INSTRUCTIONS) ? known->branches : 0;
}

void classify_events(const struct event_list *events, struct func_settings *set)
{
	for (int i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];

		if (!counts_ring(event, true))
			continue;
		set->user_instructions |= counts_instructions(event) << i;
		set->user_branches |= event_is(event, PERF_COUNT_HW_BRANCH_INSTRUCTIONS) << i;
	}
}

static struct error *calibrate_method(const struct meter *meter, enum method method,
				      const struct event_list *events, struct overhead *overhead)
{
	/* A landing pad if there are any, ftrace's site, an addition and a return. */
	const struct known known = {
		.instructions = !!ksym_named("ibt_selftest", NULL) + FTRACE_SITE_LENGTH + 2,
		.branches = 1,
	};
	struct site site = {
		.number = meter->set->nr_sites - EXTRA_ROWS,
		.row = meter->set->nr_rows - EXTRA_ROWS,
		.method = method, .sym = ksym_named("bpf_fentry_test1", NULL),
	};
	struct least bare = {}, probed = {};
	struct probes probes = {};
	struct error *err;

	find_btf_function(site.sym, &site.btf);
	err = measure(meter, &known, &bare) ?:
	      attach_sites(&probes, &meter->programs, &site, 1) ?:
	      measure(meter, &known, &probed);
	detach_sites(&probes);

	for (int i = 0; i < events->count; i++) {
		if (!bare.counted[i] || !probed.counted[i])
			continue;
		overhead->inner[i] = probed.inside[i] - own_count(&known, &events->events[i]);
		overhead->outer[i] = probed.around[i] - bare.around[i];
	}
	return err;
}

/* A trampoline saves and restores each argument, and the known function has one. */
static void add_arguments(struct overhead *overhead, const struct site *site,
			  const struct event_list *events)
{
	int more = btf_vlen(site->btf.proto) - 1;

	for (int i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];

		if (counts_instructions(event) && counts_ring(event, false)) {
			overhead->inner[i] += more;
			overhead->outer[i] += 2 * more;
		}
	}
}

static struct error *calibrate_kernel(const struct meter *meter, const struct targets *targets,
				      const struct event_list *events)
{
	struct overhead overheads[NR_METHODS] = {};
	struct error *err = NULL;
	bool done[NR_METHODS] = {};

	for (int i = 0; i < targets->nr_sites && !err; i++) {
		const struct site *site = &targets->sites[i];
		struct overhead overhead;

		if (!done[site->method])
			err = calibrate_method(meter, site->method, events,
					       &overheads[site->method]);
		done[site->method] = true;

		overhead = overheads[site->method];
		if (site->method == BY_TRAMPOLINE)
			add_arguments(&overhead, site, events);
		bpf_map_update_elem(bpf_map__fd(meter->overheads), &site->number, &overhead, 0);
	}
	return err;
}

static struct error *calibrate_step(const struct meter *meter, enum probe_step step,
				    const struct event_list *events, struct hit_cost *costs)
{
	struct probe_file file;
	struct known known = known_user_function(step, meter->set->nr_rows - EXTRA_ROWS, &file);
	int code = probe_file__attach(&file, meter->object, 0);
	struct least least = {};
	struct error *err;

	err = code ? failure("cannot calibrate uprobes: %s\n%s", strerror(code),
			     "\"bpfpmu check\" says what the kernel lacks.") :
		     measure(meter, &known, &least);
	probe_file__detach(&file);
	close(file.image.fd);

	for (int i = 0; i < events->count; i++) {
		if (!least.counted[i])
			continue;
		costs[step].events[i] = least.inside[i] - own_count(&known, &events->events[i]);
		if (step == PROBE_STEPPED_RETURN)
			costs[step].events[i] -= costs[PROBE_STEPPED].events[i];
	}
	return err;
}

/* The map stays zero until all are known, so that each is measured whole. */
static struct error *calibrate_user(const struct meter *meter, const struct probe_plan *plan,
				    const struct event_list *events)
{
	struct hit_cost costs[PROBE_NR_STEPS] = {};
	bool used[PROBE_NR_STEPS] = {};
	struct error *err = NULL;

	for (size_t i = 0; i < plan->files.count; i++) {
		for (size_t j = 0; j < plan->files.at[i]->sites.count; j++)
			used[plan->files.at[i]->sites.at[j].step] = true;
	}
	used[PROBE_STEPPED] |= used[PROBE_STEPPED_RETURN];

	for (int step = 0; step < PROBE_NR_STEPS && !err; step++)
		err = used[step] ? calibrate_step(meter, step, events, costs) : NULL;
	for (int step = 0; step < PROBE_NR_STEPS; step++)
		bpf_map_update_elem(bpf_map__fd(meter->hit_costs), &step, &costs[step], 0);
	return err;
}

struct error *calibrate(const struct meter *meter, const struct targets *targets,
			const struct event_list *events)
{
	struct error *err = calibrate_kernel(meter, targets, events) ?:
			    calibrate_user(meter, &targets->plan, events);
	int self = syscall(SYS_pidfd_open, getpid(), 0);

	/* Having a state is what made this task count. */
	bpf_map_delete_elem(bpf_map__fd(meter->tasks), &self);
	close(self);
	return err;
}
