// SPDX-License-Identifier: GPL-2.0
/*
 * Sample gates: dropping samples, and parking.  <linux/perf_gate.h> has the idea.
 *
 * Gates open and events overflow in any context, so neither touches a PMU.  They
 * ask a CPU for a review: an irq_work that looks at each event that is active
 * there, and parks or restarts it as its gates stand by then.  A review names no
 * event and no gate, so nobody has to wait for one before freeing either, and a
 * needless one does no harm.
 *
 * perf_event::parked is protected by the context's lock.  An event stays parked
 * while it is scheduled out, and the question is asked again as it comes back.
 *
 * No opening is missed.  A CPU marks itself in both gates and then looks at their
 * counts; an enable adds to a count and then looks for marks.
 */
#include <linux/irq_work.h>
#include <linux/perf_gate.h>
#include <linux/prandom.h>
#include <linux/security.h>

#include "gate.h"
#include "internal.h"

static void perf_gate_review_cpu(struct irq_work *work);

static DEFINE_PER_CPU(struct irq_work, perf_gate_review_work) =
	IRQ_WORK_INIT_HARD(perf_gate_review_cpu);

/* An NMI cannot queue work on another CPU, so its own review passes these on. */
static struct cpumask perf_gate_review_cpus;

/*
 * Used with interrupts off.  get_random_u32() takes a lock that sleeps on
 * PREEMPT_RT, and events are restarted under the context's raw lock.
 */
static DEFINE_PER_CPU(struct rnd_state, perf_gate_rnd);

static int __init perf_gate_init(void)
{
	prandom_seed_full_state(&perf_gate_rnd);
	return 0;
}
late_initcall(perf_gate_init);

/* Preemption must be off. */
static struct perf_gate *perf_gate_of(struct perf_event *event)
{
	return rcu_dereference_sched((event->parent ?: event)->gate);
}

static bool perf_gate_is_open(const struct perf_gate *gate)
{
	return atomic_read(&gate->count) || atomic_read(&gate->outer->count);
}

/* Has this one gate been closed for at least a whole tick? */
static bool perf_gate_is_idle(const struct perf_gate *gate)
{
	/* Pairs with the exchange in perf_gate_disable(). */
	if (atomic_read_acquire(&gate->count))
		return false;

	return jiffies - READ_ONCE(gate->last_open) > 1;
}

/*
 * A restart takes time, which is lost from the start of a region.  So regions
 * that follow each other closely keep the event running.
 */
static bool perf_gate_should_park(struct perf_event *event, const struct perf_gate *gate)
{
	if (!gate || !gate->outer->parks ||
	    !perf_gate_is_idle(gate) || !perf_gate_is_idle(gate->outer))
		return false;

	/* These raise no interrupts. */
	if (is_software_event(event) && !(event->event_caps & PERF_EV_CAP_HRTIMER))
		return false;

	/* A parked event stops counting, and these are meant to be read. */
	return event == event->group_leader && !event->nr_siblings &&
	       !(event->attr.sample_type & PERF_SAMPLE_READ);
}

static void perf_gate_mark_parked(struct perf_gate *gate)
{
	cpumask_set_cpu(smp_processor_id(), to_cpumask(gate->parked_cpus));
	/* Pairs with the exchange in perf_gate_wake(). */
	smp_mb__after_atomic();
	WRITE_ONCE(gate->has_parked, 1);
}

/* If this says yes, whatever changes the answer will ask this CPU to review. */
static bool perf_gate_may_park(struct perf_event *event)
{
	struct perf_gate *gate = perf_gate_of(event);

	lockdep_assert_held(&event->ctx->lock);

	if (!perf_gate_should_park(event, gate))
		return false;

	perf_gate_mark_parked(gate);
	perf_gate_mark_parked(gate->outer);
	/* Pairs with perf_gate_enable() and perf_gate_detach(). */
	smp_mb();

	return perf_gate_of(event) == gate && perf_gate_should_park(event, gate);
}

/* Make a stopped event ready for pmu::start(PERF_EF_RELOAD). */
static void perf_gate_unpark(struct perf_event *event)
{
	u32 fraction = prandom_u32_state(this_cpu_ptr(&perf_gate_rnd));
	struct hw_perf_event *hwc = &event->hw;

	lockdep_assert_held(&event->ctx->lock);
	lockdep_assert_irqs_disabled();

	event->parked = false;

	/*
	 * Had the event kept running it could be anywhere in its period.  With a
	 * whole one to go, it would never sample a shorter region.
	 */
	local64_set(&hwc->period_left, 1 + mul_u64_u32_shr(hwc->sample_period, fraction, 32));

	/*
	 * The time spent parked would pass for a low rate of events.  Have the
	 * next overflow and the next tick skip their adjustment of a frequency.
	 */
	hwc->freq_time_stamp = 0;
	hwc->freq_count_stamp = PERF_GATE_NO_STAMP;
}

static void perf_gate_review_event(struct perf_event *event)
{
	struct pmu *pmu = event->pmu;

	if (perf_gate_may_park(event) == event->parked)
		return;

	perf_pmu_disable(pmu);
	if (event->parked) {
		perf_gate_unpark(event);
		pmu->start(event, PERF_EF_RELOAD);
	} else {
		pmu->stop(event, PERF_EF_UPDATE);
		/* A throttled event is the tick's to restart. */
		event->parked = event->hw.interrupts != MAX_INTERRUPTS;
	}
	perf_pmu_enable(pmu);
}

/* With interrupts off, no other CPU can finish going offline. */
static void perf_gate_review_cpu(struct irq_work *work)
{
	int cpu;

	lockdep_assert_irqs_disabled();

	for_each_cpu(cpu, &perf_gate_review_cpus) {
		if (cpumask_test_and_clear_cpu(cpu, &perf_gate_review_cpus) &&
		    cpu != smp_processor_id() && cpu_online(cpu))
			irq_work_queue_on(per_cpu_ptr(&perf_gate_review_work, cpu), cpu);
	}

	perf_visit_active_leaders(perf_gate_review_event);
}

/* Called in the overflow handler, in any context, with preemption off. */
bool __perf_gate_admits(struct perf_event *event)
{
	struct perf_gate *gate = perf_gate_of(event);

	if (!gate || perf_gate_is_open(gate))
		return true;

	if (perf_gate_should_park(event, gate))
		irq_work_queue(this_cpu_ptr(&perf_gate_review_work));
	return false;
}

/* Called with the context's lock held, before pmu::add() of a parked event. */
bool __perf_gate_stays_parked(struct perf_event *event)
{
	if (perf_gate_may_park(event))
		return true;

	perf_gate_unpark(event);
	return false;
}

/**
 * perf_gate_wake() - have the events that are parked behind a gate looked at
 * @gate:	a gate that has just been enabled or detached
 *
 * Context: Any, including NMI.  Does not wait.
 */
void perf_gate_wake(struct perf_gate *gate)
{
	struct cpumask *parked = to_cpumask(gate->parked_cpus);
	int cpu;

	guard(preempt_notrace)();

	if (!xchg(&gate->has_parked, 0))
		return;

	for_each_cpu(cpu, parked) {
		if (cpumask_test_and_clear_cpu(cpu, parked))
			cpumask_set_cpu(cpu, &perf_gate_review_cpus);
	}
	irq_work_queue(this_cpu_ptr(&perf_gate_review_work));
}

/* Does every sample of @event, and nothing else of it, pass the gate? */
static bool perf_gate_fits(struct perf_event *event)
{
	if (!is_sampling_event(event) || (event->event_caps & PERF_EV_CAP_BUFFERED))
		return false;

	if (has_aux(event) || event->aux_event || event->attr.aux_action)
		return false;

	return event->attr.type != PERF_TYPE_SOFTWARE ||
	       event->attr.config != PERF_COUNT_SW_BPF_OUTPUT;
}

/**
 * perf_gate_attach() - put an event and its children behind two gates
 * @event:	an event that has a file, on which the caller keeps a reference
 * @gate:	a new gate, for this event alone
 * @outer:	the gate that it shares
 *
 * Context: Process.
 * Return: 0, -EOPNOTSUPP if the event cannot be gated, -EBUSY if it already is,
 * or a security module's error.
 */
int perf_gate_attach(struct perf_event *event, struct perf_gate *gate,
		     struct perf_gate *outer)
{
	int err;

	if (!perf_gate_fits(event))
		return -EOPNOTSUPP;

	err = security_perf_event_write(event);
	if (err)
		return err;

	gate->outer = outer;
	gate->last_open = jiffies;
	if (unrcu_pointer(cmpxchg(&event->gate, NULL, RCU_INITIALIZER(gate))))
		return -EBUSY;

	return 0;
}

/**
 * perf_gate_detach() - let an event and its children sample freely again
 * @event:	the event
 * @gate:	its own gate
 *
 * Context: Any.  Does not wait: a parked event restarts an IPI later.
 */
void perf_gate_detach(struct perf_event *event, struct perf_gate *gate)
{
	RCU_INIT_POINTER(event->gate, NULL);
	perf_gate_wake(gate);
}

/**
 * perf_gate_nr_parked() - count those of an event and its children that are parked
 * @event:	an event that has a file, on which the caller keeps a reference
 *
 * Context: Process.  Takes the event's child_mutex.
 * Return: The number, which can change at any time.
 */
unsigned int perf_gate_nr_parked(struct perf_event *event)
{
	unsigned int count = READ_ONCE(event->parked);
	struct perf_event *child;

	guard(mutex)(&event->child_mutex);
	list_for_each_entry(child, &event->child_list, child_list)
		count += READ_ONCE(child->parked);

	return count;
}
