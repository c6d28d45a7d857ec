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

#include "func_known.h"
#include "func_probes.h"

#define RUNS	64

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

static void run_program(struct bpf_program *prog)
{
	struct bpf_test_run_opts opts = { .sz = sizeof(opts) };

	if (bpf_prog_test_run_opts(bpf_program__fd(prog), &opts))
		die("cannot calibrate the probes: %s\nUse --raw.", strerror(errno));
}

static void run_known(struct func_bpf *skel, const struct known *known)
{
	for (int i = 0; i < RUNS; i++) {
		run_program(skel->progs.around_entry);
		if (known->in_user_space)
			known->in_user_space();
		else
			run_program(skel->progs.trigger);
		run_program(skel->progs.around_exit);
	}
}

/*
 * An event is not counted everywhere on a hybrid CPU, or where it lost its counter.
 * A read that fails takes another path, so a CPU that counts them all is the best.
 */
static struct least measure(struct func_bpf *skel, const struct known *known)
{
	const struct func_settings *set = &skel->rodata_func->set;
	int first = known->site.row * set->nr_events;
	struct least least = {};
	cpu_set_t allowed, one;
	bool all = false;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < possible_cpus() && cpu < CPU_SETSIZE && !all; cpu++) {
		struct tables tables;

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (sched_setaffinity(0, sizeof(one), &one))
			continue;

		run_known(skel, known);
		tables = take_tables(skel, false);
		all = true;
		for (__u32 i = 0; i < set->nr_events; i++)
			all &= !!tables.cells[first + set->nr_events + i].counted;

		for (__u32 i = 0; i < set->nr_events; i++) {
			const struct cell *inside = &tables.cells[first + i];
			const struct cell *around = inside + set->nr_events;

			if (all || (around->counted && !least.counted[i])) {
				least.inside[i] = inside->counted ? ~inside->inverted_min : 0;
				least.around[i] = ~around->inverted_min;
				least.counted[i] = true;
			}
		}
		free_tables(&tables);
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return least;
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

static struct overhead calibrate_method(struct func_bpf *skel, enum method method,
					const struct event_list *events)
{
	struct known known = known_function(method);
	struct overhead overhead = {};
	struct least bare, probed;
	struct probes probes;

	known.site.row = skel->rodata_func->set.nr_rows - EXTRA_ROWS;
	bare = measure(skel, &known);
	probes = attach_sites(skel, &known.site, 1);
	probed = measure(skel, &known);
	detach_sites(&probes);

	for (int i = 0; i < events->count; i++) {
		if (!bare.counted[i] || !probed.counted[i])
			continue;
		overhead.inner[i] = probed.inside[i] - own_count(&known, &events->events[i]);
		overhead.outer[i] = probed.around[i] - bare.around[i];
	}
	return overhead;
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

void calibrate(struct func_bpf *skel, const struct targets *targets,
	       const struct event_list *events)
{
	struct overhead overheads[NR_METHODS];
	bool done[NR_METHODS] = {};
	int self;

	for (int i = 0; i < targets->nr_sites; i++) {
		const struct site *site = &targets->sites[i];
		struct overhead overhead;

		if (!done[site->method])
			overheads[site->method] = calibrate_method(skel, site->method, events);
		done[site->method] = true;

		overhead = overheads[site->method];
		if (site->method == BY_TRAMPOLINE)
			add_arguments(&overhead, site, events);
		bpf_map_update_elem(bpf_map__fd(skel->maps.overheads), &site->row, &overhead, 0);
	}

	/* Having a state is what made this task count. */
	self = syscall(SYS_pidfd_open, getpid(), 0);
	bpf_map_delete_elem(bpf_map__fd(skel->maps.tasks), &self);
	close(self);
}
