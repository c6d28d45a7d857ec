// SPDX-License-Identifier: GPL-2.0
/*
 * What probes cost.  bpf/kernel_calls.bpf.h and bpf/user_calls.bpf.h have the pictures.
 *
 * For each way of probing that is in use, a function of known length is probed in that way.
 * Its least count, less its length, is the cost.  Each kind of core has its own.
 */
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "lib/calibrate.h"
#include "lib/calibrate_kernel.h"
#include "lib/turn.h"

/* In quarters.  An event that does not just follow the code needs more. */
#define STEADY_LEEWAY	5
#define WIDE_LEEWAY	16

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
	if (in_kernel > 1 && !set->no_interrupts)
		set->leeway = worth_as_witness(&events[first]) > 2 ? STEADY_LEEWAY : WIDE_LEEWAY;

	for (int i = 0; i < list->count; i++) {
		if (!counts_ring(&events[i], true))
			continue;
		set->user_instructions |= counts_instructions(&events[i]) << swap_first(i, first);
		set->user_branches |= counts_branches(&events[i]) << swap_first(i, first);
	}
	return first;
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
			      counts_ring(meter->events[i], false) ||
			      (trials.elsewhere && !is_steady(meter->events[i])));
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
	for (int step = 0, key = meter->kind * PROBE_NR_STEPS; step < PROBE_NR_STEPS; step++, key++)
		bpf_map_update_elem(bpf_map__fd(meter->hit_costs), &key, &costs[step], 0);
	return err;
}

/* A kind whose cores are all offline counts nothing. */
static bool has_a_cpu(int kind)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (kind_of_cpu(cpu) == kind)
			return true;
	}
	return false;
}

struct error *calibrate_interrupts(const struct meter *meter)
{
	struct meter each = *meter;
	struct error *err = NULL;
	struct hit_cost cost;

	for (each.kind = 0; each.kind < kinds_of_core() && !err; each.kind++) {
		err = run_interrupt_trials(&each, &cost);
		bpf_map_update_elem(bpf_map__fd(meter->interrupt_costs), &each.kind, &cost, 0);
	}
	return err;
}

struct error *calibrate(const struct meter *meter, const struct targets *targets,
			struct calibration *calibration)
{
	struct meter each = *meter;
	struct error *err = NULL;
	int ticket;
	/* Another's probes on a known function would pass for ours. */
	bool alone = wait_for_turn(&ticket);

	for (each.kind = 0; each.kind < kinds_of_core() && !err; each.kind++) {
		if (targets->nr_sites && has_a_cpu(each.kind))
			err = calibrate_kernel(&each, targets, calibration, alone);
	}

	/* The kernel's functions can be inside those of user space. */
	memcpy(calibration->in_user_space, calibration->in_kernel, sizeof(calibration->in_kernel));
	for (each.kind = 0; each.kind < kinds_of_core() && !err; each.kind++) {
		if (has_a_cpu(each.kind))
			err = calibrate_user(&each, &targets->plan, calibration->in_user_space);
	}
	close(ticket);
	return err;
}
