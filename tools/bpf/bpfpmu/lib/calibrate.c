// SPDX-License-Identifier: GPL-2.0
/*
 * What the probes of "bpfpmu func" cost.  func.bpf.c has the picture.
 *
 * For each way of probing that is in use, a function of known length is probed in
 * that way.  Its least count, less its length, is the inner overhead.  A call
 * around it, with and without the probes, gives the outer one.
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

/* A function of known length: so many instructions, the last its only branch. */
struct known {
	struct site site;
	void (*in_user_space)(void);
	int length;
};

struct least {
	__s64 inside[MAX_EVENTS], around[MAX_EVENTS];
	bool counted[MAX_EVENTS];
};

static struct known known_function(enum method method)
{
	struct known known = {};

	if (method == BY_TRAMPOLINE || method == BY_KPROBE) {
		known.site.sym = ksym_named("bpf_fentry_test1", NULL);
		find_btf_function(known.site.sym, &known.site.btf);
		/* A landing pad if there are any, ftrace's site, an addition and a return. */
		known.length = !!ksym_named("ibt_selftest", NULL) + FTRACE_SITE_LENGTH + 2;
	} else if (method == BY_STEPPED_UPROBE) {
		known.in_user_space = known_stepped;
		known.length = KNOWN_STEPPED_LENGTH;
	} else {
		known.in_user_space = known_emulated;
		known.length = KNOWN_EMULATED_LENGTH;
	}

	if (known.in_user_space)
		known.site = own_site(known.in_user_space);
	known.site.method = method;
	return known;
}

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
	int first = known->site.row * set->nr_events;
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

	return counts_instructions(event) ? known->length :
					    event_is(event, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

static struct error *calibrate_method(const struct meter *meter, enum method method,
				      const struct event_list *events, struct overhead *overhead)
{
	struct known known = known_function(method);
	struct least bare = {}, probed = {};
	struct probes probes = {};
	struct error *err;

	known.site.row = meter->set->nr_rows - EXTRA_ROWS;
	err = measure(meter, &known, &bare) ?:
	      attach_sites(&probes, &meter->programs, &known.site, 1) ?:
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

struct error *calibrate(const struct meter *meter, const struct targets *targets,
			const struct event_list *events)
{
	struct overhead overheads[NR_METHODS] = {};
	struct error *err = NULL;
	bool done[NR_METHODS] = {};
	int self;

	for (int i = 0; i < targets->nr_sites; i++) {
		const struct site *site = &targets->sites[i];
		struct overhead overhead;

		if (!done[site->method])
			err = calibrate_method(meter, site->method, events,
					       &overheads[site->method]);
		if (err)
			return err;
		done[site->method] = true;

		overhead = overheads[site->method];
		if (site->method == BY_TRAMPOLINE)
			add_arguments(&overhead, site, events);
		bpf_map_update_elem(bpf_map__fd(meter->overheads), &site->row, &overhead, 0);
	}

	/* Having a state is what made this task count. */
	self = syscall(SYS_pidfd_open, getpid(), 0);
	bpf_map_delete_elem(bpf_map__fd(meter->tasks), &self);
	close(self);
	return NULL;
}
