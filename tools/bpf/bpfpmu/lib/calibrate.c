// SPDX-License-Identifier: GPL-2.0
/*
 * What probes cost.  bpf/kernel_calls.bpf.h and bpf/user_calls.bpf.h have the pictures.
 *
 * For each way of probing that is in use, a function of known length is probed in that way.
 * Its least count, less its length, is the cost.  For a kernel function that is only the part
 * inside the call; a call around it, with and without the probes, gives the whole.
 */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "lib/calibrate.h"
#include "lib/turn.h"

/* In quarters.  An event that does not just follow the code needs more. */
#define STEADY_LEEWAY	5
#define WIDE_LEEWAY	16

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

static bool counts_branches(const struct event *event)
{
	return event_is(event, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

/* What the function itself counts, for the events of which that is known. */
static int own_count(const struct known *known, const struct event *event)
{
	if (!counts_ring(event, known->in_user_space))
		return 0;

	if (counts_instructions(event))
		return known->instructions;
	return counts_branches(event) ? known->branches : 0;
}

/* How well an interrupt shows in it. */
static int worth_as_witness(const struct event *event)
{
	if (!counts_ring(event, false))
		return 0;
	return event_is_instructions(event) ? 4 : counts_branches(event) ? 3 :
	       event_always_counts(event) ? 2 : 1;
}

int classify_events(const struct event_list *list, struct func_settings *set)
{
	const struct event *events = list->events;
	int first = 0, in_kernel = 0;

	for (int i = 0; i < list->count; i++) {
		in_kernel += counts_ring(&events[i], false);
		if (worth_as_witness(&events[i]) > worth_as_witness(&events[first]))
			first = i;
	}
	if (in_kernel > 1)
		set->leeway = worth_as_witness(&events[first]) > 2 ? STEADY_LEEWAY : WIDE_LEEWAY;

	for (int i = 0; i < list->count; i++) {
		if (!counts_ring(&events[i], true))
			continue;
		set->user_instructions |= counts_instructions(&events[i]) << swap_first(i, first);
		set->user_branches |= counts_branches(&events[i]) << swap_first(i, first);
	}
	return first;
}

static void note_accuracy(struct accuracy *worst, __s64 cost, __s64 spread, bool varies)
{
	worst->cost = MAX(worst->cost, cost);
	worst->spread = MAX(worst->spread, spread);
	worst->varies |= varies && cost > 0;
}

/* The kernel's known function, and what is found out about it. */
struct reference {
	struct site site;
	struct known known;
	bool has_pad;
	bool varies;
	struct trials bare;
};

static struct error *calibrate_method(const struct meter *meter, struct reference *reference,
				      struct site_cost *cost, struct accuracy *accuracy)
{
	struct overhead *entry = &cost->at[ON_ENTRY], *exit = &cost->at[ON_EXIT];
	bool two_links = reference->site.method == BY_KPROBE &&
			 !bpf_program__autoload(meter->programs.session);
	struct trials usual = {}, pending = {};
	struct probes probes;
	struct error *err;

	err = attach_sites(&probes, &meter->programs, &reference->site, 1) ?:
	      run_trials(meter, &reference->known, false, &usual);
	if (!err && meter->set->reads_preempt_count)
		err = run_trials(meter, &reference->known, true, &pending);
	detach_sites(&probes);

	entry->pending_count = pending.preempt_counts[ON_ENTRY];
	exit->pending_count = pending.preempt_counts[ON_EXIT];
	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		const struct event *event = meter->events[i];
		__s64 whole = usual.of[i].around - reference->bare.of[i].around, detour = 0;

		if (!usual.of[i].counted || !reference->bare.of[i].counted)
			continue;
		entry->usual[i] = usual.of[i].inside - own_count(&reference->known, event);
		exit->usual[i] = whole - entry->usual[i];

		/* Each program has one way out.  What the signal does to caches is no part of it. */
		if (pending.of[i].counted)
			detour = pending.of[i].inside - usual.of[i].inside;
		if (!event_is_instructions(event) && !counts_branches(event))
			detour = 0;
		entry->pending[i] = entry->usual[i] + detour;
		exit->pending[i] = exit->usual[i] + detour;
		note_accuracy(&accuracy[i], whole, usual.of[i].spread,
			      reference->varies || two_links);
	}
	return err;
}

static void add_instructions(const struct meter *meter, struct overhead *overhead, int count)
{
	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		if (counts_instructions(meter->events[i]) && counts_ring(meter->events[i], false)) {
			overhead->usual[i] += count;
			overhead->pending[i] += count;
		}
	}
}

/*
 * A landing pad comes before the probe, and so was credited to the known function unseen.  And a
 * trampoline saves and restores each argument, of which that function has one.
 */
static struct error *set_site_cost(const struct meter *meter, const struct reference *reference,
				   const struct site *site, struct site_cost cost)
{
	int arguments = site->method == BY_KPROBE ? 0 : btf_vlen(site->btf.proto) - 1, pads;
	struct error *err = read_kernel_code(meter, site->sym->start);

	pads = reference->has_pad - has_landing_pad(meter->known->code);
	add_instructions(meter, &cost.at[ON_ENTRY], arguments + pads);
	add_instructions(meter, &cost.at[ON_EXIT], arguments - pads);
	bpf_map_update_elem(bpf_map__fd(meter->site_costs), &site->number, &cost, 0);
	return err;
}

static struct error *study_reference(const struct meter *meter, struct reference *reference)
{
	const __u8 *code = meter->known->code;
	struct site *site = &reference->site;
	struct error *err;

	site->number = meter->set->nr_sites - EXTRA_ROWS;
	site->row = meter->set->nr_rows - EXTRA_ROWS;
	site->sym = ksym_named(KNOWN_KERNEL_FUNCTION, NULL);
	find_btf_function(site->sym, &site->btf);

	err = read_kernel_code(meter, site->sym->start);
	reference->has_pad = has_landing_pad(code);
	reference->known = known_kernel_function(code, sizeof(meter->known->code));
	if (!err && !reference->known.instructions)
		return failure("cannot tell the length of %s(), on which the probes are %s",
			       KNOWN_KERNEL_FUNCTION, "calibrated\nUse --raw.");
	return err ?: run_trials(meter, &reference->known, false, &reference->bare);
}

static struct error *calibrate_kernel(const struct meter *meter, const struct targets *targets,
				      struct accuracy *accuracy)
{
	struct site_cost costs[NR_METHODS] = {};
	struct reference reference = {};
	bool used[NR_METHODS] = {};
	struct error *err;
	int ticket;

	for (int i = 0; i < targets->nr_sites; i++)
		used[targets->sites[i].method] = true;

	/* Another's probes on the known function would pass for ours.  lockdep looks at each lock. */
	reference.varies = !wait_for_turn(&ticket) || ksym_named("lock_acquire", NULL);
	err = study_reference(meter, &reference);
	for (int method = 0; method < NR_METHODS && !err; method++) {
		reference.site.method = method;
		if (used[method])
			err = calibrate_method(meter, &reference, &costs[method], accuracy);
	}
	close(ticket);

	for (int i = 0; i < targets->nr_sites && !err; i++)
		err = set_site_cost(meter, &reference, &targets->sites[i],
				    costs[targets->sites[i].method]);
	return err;
}

/* In the kernel, a hit looks up its probe, its mapping and its page, among all that there are. */
static struct error *calibrate_step(const struct meter *meter, enum probe_step step,
				    struct hit_cost *costs, struct accuracy *accuracy)
{
	struct probe_file file;
	struct known known = known_user_function(step, meter->set->nr_rows - EXTRA_ROWS, &file);
	int code = probe_file__attach(&file, meter->object, 0);
	struct trials trials = {};
	struct error *err;

	err = code ? failure("cannot calibrate uprobes: %s\n%s", strerror(code),
			     "\"bpfpmu check\" says what the kernel lacks.") :
		     run_trials(meter, &known, false, &trials);
	probe_file__detach(&file);
	close(file.image.fd);

	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		if (!trials.of[i].counted)
			continue;
		costs[step].events[i] = trials.of[i].inside - own_count(&known, meter->events[i]);
		note_accuracy(&accuracy[i], costs[step].events[i], trials.of[i].spread,
			      counts_ring(meter->events[i], false));
		if (step == PROBE_STEPPED_RETURN)
			costs[step].events[i] -= costs[PROBE_STEPPED].events[i];
	}
	return err;
}

/* The map stays zero until all are known, so that each is measured whole. */
static struct error *calibrate_user(const struct meter *meter, const struct probe_plan *plan,
				    struct accuracy *accuracy)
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
		err = used[step] ? calibrate_step(meter, step, costs, accuracy) : NULL;
	for (int step = 0; step < PROBE_NR_STEPS; step++)
		bpf_map_update_elem(bpf_map__fd(meter->hit_costs), &step, &costs[step], 0);
	return err;
}

struct error *calibrate(const struct meter *meter, const struct targets *targets,
			struct calibration *calibration)
{
	struct error *err = NULL;

	*calibration = (struct calibration){};
	if (targets->nr_sites)
		err = calibrate_kernel(meter, targets, calibration->in_kernel);

	/* The kernel's functions can be inside those of user space. */
	memcpy(calibration->in_user_space, calibration->in_kernel, sizeof(calibration->in_kernel));
	return err ?: calibrate_user(meter, &targets->plan, calibration->in_user_space);
}
