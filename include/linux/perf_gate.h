/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sample gates: an event's samples flow only while a count is positive.
 *
 * It is a count and not a switch because regions nest, and overlap across CPUs.
 * Each gated event has a gate of its own, inside an outer one that it shares
 * with others, and is open if either is.  Inherited events follow their parent.
 *
 * A closed gate drops samples, but their interrupts still come.  If the outer gate
 * asks for it, an event that overflows when its gates have been closed for a tick
 * is parked: stopped in its PMU until one of them opens.  That loses the samples
 * that are due before it has restarted.  kernel/events/gate.c has the protocol.
 */
#ifndef _LINUX_PERF_GATE_H
#define _LINUX_PERF_GATE_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/cpumask.h>
#include <linux/errno.h>
#include <linux/jiffies.h>

struct perf_event;

/**
 * struct perf_gate - one count
 * @count:	how many times the gate has been enabled and not disabled
 * @has_parked:	whether @parked_cpus is worth looking at
 * @parks:	of an outer gate, whether its events may be parked; never changes
 * @last_open:	in jiffies
 * @outer:	of an event's own gate, the shared one, which must outlive it
 * @rcu:	for freeing
 * @parked_cpus: the CPUs that may have parked events behind this gate
 *
 * Allocate perf_gate_size() zeroed bytes, and free them an RCU grace period
 * after the last perf_gate_detach().
 */
struct perf_gate {
	atomic_t		count;
	int			has_parked;
	bool			parks;
	unsigned long		last_open;
	struct perf_gate	*outer;
	struct rcu_head		rcu;
	unsigned long		parked_cpus[];
};

/* In whole cache lines, as the gates of different CPUs are written at once. */
static inline size_t perf_gate_size(void)
{
	return L1_CACHE_ALIGN(sizeof(struct perf_gate) + cpumask_size());
}

int perf_gate_attach(struct perf_event *event, struct perf_gate *gate,
		     struct perf_gate *outer);
void perf_gate_detach(struct perf_event *event, struct perf_gate *gate);
void perf_gate_wake(struct perf_gate *gate);
unsigned int perf_gate_nr_parked(struct perf_event *event);

/**
 * perf_gate_enable() - add one to the count, which opens the gate
 * @gate:	the gate
 *
 * Context: Any, including NMI.
 * Return: 0, or -EOVERFLOW if the count is at its limit.
 */
static __always_inline int perf_gate_enable(struct perf_gate *gate)
{
	/* Fully ordered.  Pairs with the barrier in perf_gate_may_park(). */
	if (unlikely(!atomic_add_unless(&gate->count, 1, INT_MAX)))
		return -EOVERFLOW;

	if (unlikely(READ_ONCE(gate->has_parked)))
		perf_gate_wake(gate);
	return 0;
}

/**
 * perf_gate_disable() - undo one perf_gate_enable(), or all of them
 * @gate:	the gate
 * @all:	whether to take the count to zero
 *
 * Context: Any, including NMI.
 * Return: What the count was.  If that is 0, nothing has changed.
 */
static __always_inline int perf_gate_disable(struct perf_gate *gate, bool all)
{
	int count = atomic_read(&gate->count);

	/* The time goes first: whoever sees the gate closed must see when. */
	while (likely(count)) {
		WRITE_ONCE(gate->last_open, jiffies);
		if (likely(atomic_try_cmpxchg(&gate->count, &count,
					      all ? 0 : count - 1)))
			break;
	}
	return count;
}

#endif /* _LINUX_PERF_GATE_H */
