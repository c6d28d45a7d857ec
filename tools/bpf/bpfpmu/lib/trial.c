// SPDX-License-Identifier: GPL-2.0
/* Measuring calls of a known function.  See trial.h. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include <bpf/bpf.h>

#include "lib/resched.h"
#include "lib/trial.h"

#define RUNS		64
#define PENDING_RUNS	16

/* The timer ticks at least this often within the time, unless the CPU is nohz_full. */
#define INTERRUPTED_RUNS	15
#define INTERRUPT_WAIT_NS	500000000

/* For each event, the calls that had it. */
struct samples {
	__s64 inside[RUNS], around[RUNS];
	int count;
};

static struct error *run_program(struct bpf_program *prog)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts);

	if (bpf_prog_test_run_opts(bpf_program__fd(prog), &opts) || opts.retval)
		return failure("cannot calibrate the probes: %s\nUse --raw.",
			       opts.retval ? "a program has failed" : strerror(errno));
	return NULL;
}

struct error *read_kernel_code(const struct meter *meter, __u64 address)
{
	meter->known->address = address;
	return run_program(meter->read_code);
}

static struct error *call_known(const struct meter *meter, const struct known *known)
{
	struct error *err = run_program(meter->around.entry);

	if (known->in_user_space)
		known->in_user_space();
	else
		err = err ?: run_program(meter->triggers[known->in_rcu]);
	return err ?: run_program(meter->around.exit);
}

static bool was_pending(const struct known_run *run)
{
	return !((run->contexts[ON_ENTRY].preempt_count | run->contexts[ON_EXIT].preempt_count) &
		 NO_RESCHED);
}

static struct error *take_sample(const struct meter *meter, const struct known *known, bool pending,
				 struct samples *samples, struct trials *trials)
{
	int tally = meter->set->nr_tallies - EXTRA_ROWS;
	struct tables inside = {}, around = {};
	struct known_run *run = meter->known;
	struct error *err;

	run->contexts[ON_ENTRY].preempt_count = NO_RESCHED;
	err = call_known(meter, known) ?: take_tally(&inside, &meter->tables, tally) ?:
	      take_tally(&around, &meter->tables, tally + 1);

	if (!err && (!pending || was_pending(run))) {
		memcpy(trials->contexts, run->contexts, sizeof(run->contexts));
		for (__u32 i = 0; i < meter->set->nr_events; i++) {
			if (!calls_counted(around.tallies, &around.cells[i]))
				continue;
			samples[i].inside[samples[i].count] = inside.cells[i].sum;
			samples[i].around[samples[i].count++] = around.cells[i].sum;
		}
	}
	free_tables(&inside);
	free_tables(&around);
	return err;
}

static struct trials_of_event summarize(struct samples *samples)
{
	qsort(samples->inside, samples->count, sizeof(__s64), compare_s64);
	qsort(samples->around, samples->count, sizeof(__s64), compare_s64);
	return (struct trials_of_event){
		.counted = true, .inside = samples->inside[0], .around = samples->around[0],
		.spread = samples->inside[samples->count * 9 / 10] - samples->inside[0],
	};
}

/* @all is set if this CPU counts every event that its PMU has. */
static struct error *run_on_this_cpu(const struct meter *meter, const struct known *known,
				     bool pending, struct trials *trials, bool *all)
{
	struct samples samples[MAX_EVENTS] = {};
	struct error *err = NULL;
	pthread_t contender;

	meter->known->signal = pending ? start_contender(&contender) : 0;
	for (int i = 0; i < (pending ? PENDING_RUNS : RUNS) && !err; i++)
		err = take_sample(meter, known, pending, samples, trials);
	if (meter->known->signal)
		end_contender(contender);
	meter->known->signal = 0;

	*all = true;
	for (__u32 i = 0; i < meter->set->nr_events; i++)
		*all &= samples[i].count || !event_on_cpu(meter->events[i], sched_getcpu());
	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		if (samples[i].count && (*all || !trials->of[i].counted))
			trials->of[i] = summarize(&samples[i]);
	}
	return err;
}

static struct error *get_cpus(cpu_set_t allowed[static MAX_CPU_SETS])
{
	if (sched_getaffinity(0, MAX_CPU_SETS * sizeof(*allowed), allowed))
		return failure("cannot read this task's CPUs: %s\nUse --raw.", strerror(errno));
	return NULL;
}

/*
 * An event is not counted where it lost its counter.  A read that fails takes another path, so
 * a CPU that counts them all is the best.  @kind can be -1 for any.  Sets @ran if there was one.
 */
static struct error *run_on_kind(const struct meter *meter, const struct known *known, bool pending,
				 int kind, struct trials *trials, bool *ran)
{
	struct error *err = NULL;
	bool all = false;

	/* A kernel that preempts gives no call with a reschedule pending, on any CPU. */
	for (int cpu = 0, left = pending ? 2 : INT_MAX; cpu < possible_cpus() && left; cpu++) {
		if ((kind >= 0 && kind_of_cpu(cpu) != kind) || !move_to_cpu(cpu))
			continue;

		*ran = true;
		err = run_on_this_cpu(meter, known, pending, trials, &all);
		left = err || all ? 0 : left - 1;
	}
	return err;
}

struct error *run_trials(const struct meter *meter, const struct known *known, bool pending,
			 struct trials *trials)
{
	cpu_set_t allowed[MAX_CPU_SETS];
	struct error *err = get_cpus(allowed);
	bool ran = false;

	*trials = (struct trials){};
	if (err)
		return err;

	err = run_on_kind(meter, known, pending, meter->kind, trials, &ran);
	/* A cpuset can keep this task from cores on which those that it watches run. */
	trials->elsewhere = !ran;
	if (!ran)
		err = run_on_kind(meter, known, pending, -1, trials, &ran);
	sched_setaffinity(0, sizeof(allowed), allowed);
	return err;
}

static __u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Each event's first "around" gets the least run without an interrupt. */
static struct error *spin_until_interrupted(const struct meter *meter, struct samples *samples)
{
	__u64 deadline = now_ns() + INTERRUPT_WAIT_NS;
	const struct known_run *run = meter->known;
	struct error *err = NULL;

	for (__u32 i = 0; i < meter->set->nr_events; i++)
		samples[i].around[0] = LLONG_MAX;

	while (!err && samples->count < INTERRUPTED_RUNS && now_ns() < deadline) {
		err = run_program(meter->spin);
		for (__u32 i = 0; i < meter->set->nr_events; i++) {
			__s64 spun = run->spun[i];

			if (!run->interrupts)
				samples[i].around[0] = MIN(samples[i].around[0], spun);
			else if (run->interrupts == 1)
				samples[i].inside[samples[i].count++] = spun;
		}
	}
	return err;
}

struct error *run_interrupt_trials(const struct meter *meter, struct hit_cost *cost)
{
	struct samples samples[MAX_EVENTS] = {};
	cpu_set_t allowed[MAX_CPU_SETS];
	struct tables around = {};
	struct error *err = get_cpus(allowed);

	if (err)
		return err;

	/* Failing that, it stays where it is. */
	move_to_kind(meter->kind);
	err = run_program(meter->around.entry) ?: spin_until_interrupted(meter, samples) ?:
	      run_program(meter->around.exit) ?:
	      take_tally(&around, &meter->tables, meter->set->nr_tallies - 1);
	sched_setaffinity(0, sizeof(allowed), allowed);

	*cost = (struct hit_cost){};
	for (__u32 i = 0; i < meter->set->nr_events && !err; i++) {
		const struct event *event = meter->events[i];
		struct samples *of = &samples[i];

		if (of->count < INTERRUPTED_RUNS / 4 || around.cells[i].uncounted ||
		    !counts_ring(event, false) ||
		    !(is_steady(event) || event_always_counts(event) || event_is_time(event)))
			continue;

		/* To take too much out would spoil the minimum. */
		qsort(of->inside, of->count, sizeof(__s64), compare_s64);
		cost->events[i] = MAX(of->inside[of->count / 4] - of->around[0], 0);
	}
	free_tables(&around);
	return err;
}

bool is_steady(const struct event *event)
{
	return event_is_instructions(event) || counts_branches(event);
}

bool counts_ring(const struct event *event, bool user)
{
	const struct perf_event_attr *attr = &event->variants[0].attr;

	return user ? !attr->exclude_user : !attr->exclude_kernel;
}

bool counts_instructions(const struct event *event)
{
	return event_is_instructions(event) || event_is(event, PERF_COUNT_HW_CPU_CYCLES);
}

bool counts_branches(const struct event *event)
{
	return event_is(event, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

int own_count(const struct known *known, const struct event *event)
{
	if (!counts_ring(event, known->in_user_space))
		return 0;

	if (counts_instructions(event))
		return known->instructions;
	return counts_branches(event) ? known->branches : 0;
}

void note_accuracy(struct accuracy *worst, __s64 cost, __s64 spread, bool varies)
{
	worst->cost = MAX(worst->cost, cost);
	worst->spread = MAX(worst->spread, spread);
	worst->varies |= varies && cost > 0;
}
