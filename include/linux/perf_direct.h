/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Direct reads: an event's count from its hardware counter and a few loads.
 *
 * pmu::read() folds the counter into event->count in two steps, so a reader
 * that interrupts it sees a count that is short by the whole fold.  A direct
 * read uses neither event->count nor hw.prev_count.  The driver publishes
 * where the event is counting and from what value, and then
 *
 *	count = base + ((counter - start) & mask)
 *
 * holds however many folds follow.  The driver withdraws the event before it
 * rewrites or gives up the counter, which leaves the count in ->last.
 *
 * Writers run on the event's CPU with interrupts off, and only that CPU reads
 * the counter, so compiler barriers order everything.  Either side can
 * interrupt the other:
 *
 *  - A writer interrupts a reader.  ->seq has moved; the reader tries again.
 *  - A reader interrupts a writer, and cannot wait for it.  So the single
 *    store to ->cpu switches between the two states, and a writer fills in
 *    only the fields of the state that is not in force.
 */
#ifndef _LINUX_PERF_DIRECT_H
#define _LINUX_PERF_DIRECT_H

#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>

#ifdef CONFIG_PERF_DIRECT_READ

#include <asm/perf_direct.h>

u64 perf_event_ctx_time_at(struct perf_event *event, u64 clock);
int perf_direct_read(struct perf_event *event, u64 *value, u64 *enabled,
		     u64 *running);
void perf_direct_reset(struct perf_event *event);

/* Does the driver publish @event?  Settled by pmu::event_init(). */
static inline bool perf_direct_capable(const struct perf_event *event)
{
	return event->direct.mask;
}

/* Is the count of a capable event in ->last, and not in a counter? */
static inline bool perf_direct_withdrawn(const struct perf_event *event)
{
	return perf_direct_capable(event) && READ_ONCE(event->direct.cpu) < 0;
}

/*
 * The three steps of perf_direct_try_read(), for a caller that treats its two
 * failures differently.  Between the barriers a plain load will do, and folds
 * into its compare.
 */
static __always_inline bool perf_direct_begin(const struct perf_event *event,
					      unsigned int *seq)
{
	*seq = READ_ONCE(event->direct.seq);
	barrier();
	return likely(event->direct.cpu == raw_smp_processor_id());
}

static __always_inline u64 perf_direct_count(const struct perf_event *event)
{
	const struct perf_direct *direct = &event->direct;
	/* Should an interrupt move the event now, ->index is still valid. */
	u64 raw = arch_perf_direct_read(READ_ONCE(direct->index));

	return ((raw - direct->start) & direct->mask) + local64_read(&direct->base);
}

static __always_inline bool perf_direct_end(const struct perf_event *event,
					    unsigned int seq)
{
	barrier();
	return likely(event->direct.seq == seq);
}

/*
 * The times of an event at @clock, a reading of local_clock() that several
 * events can share.  @event must have been published here since before @clock
 * was read: either perf_direct_try_read() has succeeded with interrupts off
 * since then, or all this is between perf_direct_begin() and perf_direct_end().
 */
static __always_inline void perf_direct_times(struct perf_event *event,
					      u64 clock, u64 *enabled,
					      u64 *running)
{
	u64 now = perf_event_ctx_time_at(event, clock);

	*enabled = now + event->direct.enabled;
	*running = now + event->direct.running;
}

/**
 * perf_direct_try_read() - read an event if it is counting on this CPU
 * @event:	any event
 * @value:	receives the count
 * @enabled:	receives the time enabled; NULL if the times are not wanted
 * @running:	receives the time running, if @enabled is not NULL
 *
 * An event that is published here is this CPU's or the current task's, and is
 * scheduled, so none of the errors of perf_event_read_local() can apply.
 *
 * Context: Any, including NMI.  Preemption must be off.
 * Return: false if the event is not published here, or changed meanwhile.
 * The outputs then hold nothing of use.
 */
static __always_inline bool
perf_direct_try_read(struct perf_event *event, u64 *value, u64 *enabled,
		     u64 *running)
{
	unsigned int seq;

	if (unlikely(!perf_direct_begin(event, &seq)))
		return false;

	*value = perf_direct_count(event);
	if (enabled)
		perf_direct_times(event, local_clock_noinstr(), enabled, running);

	return perf_direct_end(event, seq);
}

static inline void perf_direct_init(struct perf_event *event)
{
	event->direct.cpu = -1;
}

/*
 * While an event is active its two times and ->tstamp advance together, but
 * by three stores that an NMI can split.  Their differences stay put.
 *
 * Called with ctx->lock held, once the event is active and before pmu::add().
 */
static inline void perf_direct_sched_in(struct perf_event *event)
{
	event->direct.enabled = event->total_time_enabled - event->tstamp;
	event->direct.running = event->total_time_running - event->tstamp;
}

/**
 * perf_direct_allow() - promise to publish an event whenever it is counting
 * @event:	an event in pmu::event_init()
 * @mask:	the width of its counter
 *
 * Between publishing and withdrawing the event, the counter must advance by
 * no more than @mask, and only by counting.
 */
static inline void perf_direct_allow(struct perf_event *event, u64 mask)
{
	/* Only perf_event_read_value() can sum up the children. */
	if (!event->attr.inherit)
		event->direct.mask = mask;
}

/**
 * perf_direct_publish() - let readers use a counter
 * @event:	the event; nothing is done unless it is withdrawn
 * @index:	the counter, which holds hw.prev_count or has counted on from it
 *
 * Context: The event's CPU, with interrupts off, and either in the overflow
 * handler or while that handler ignores the event.
 */
static inline void perf_direct_publish(struct perf_event *event,
				       unsigned int index)
{
	struct perf_direct *direct = &event->direct;

	if (!perf_direct_withdrawn(event))
		return;

	WRITE_ONCE(direct->index, index);
	direct->start = local64_read(&event->hw.prev_count);
	local64_set(&direct->base, direct->last);
	barrier();
	WRITE_ONCE(direct->cpu, smp_processor_id());
	WRITE_ONCE(direct->seq, direct->seq + 1);
}

/**
 * perf_direct_withdraw() - stop readers from using the counter
 * @event:	the event, just folded; nothing is done unless it is published
 *
 * Context: As for perf_direct_publish().
 */
static inline void perf_direct_withdraw(struct perf_event *event)
{
	struct perf_direct *direct = &event->direct;
	u64 raw = local64_read(&event->hw.prev_count);

	if (direct->cpu < 0)
		return;

	/* Not event->count: this may be an NMI in the middle of a fold. */
	direct->last = ((raw - direct->start) & direct->mask) +
		       local64_read(&direct->base);
	barrier();
	WRITE_ONCE(direct->cpu, -1);
	WRITE_ONCE(direct->seq, direct->seq + 1);
	barrier();
}

#else /* !CONFIG_PERF_DIRECT_READ */

static inline bool perf_direct_capable(const struct perf_event *event)
{
	return false;
}

static inline bool perf_direct_withdrawn(const struct perf_event *event)
{
	return false;
}

static inline bool perf_direct_begin(const struct perf_event *event,
				     unsigned int *seq)
{
	return false;
}

static inline u64 perf_direct_count(const struct perf_event *event)
{
	return 0;
}

static inline bool perf_direct_end(const struct perf_event *event,
				   unsigned int seq)
{
	return false;
}

static inline bool perf_direct_try_read(struct perf_event *event, u64 *value,
					u64 *enabled, u64 *running)
{
	return false;
}

static inline int perf_direct_read(struct perf_event *event, u64 *value,
				   u64 *enabled, u64 *running)
{
	return -EOPNOTSUPP;
}

static inline void perf_direct_times(struct perf_event *event, u64 clock,
				     u64 *enabled, u64 *running) { }
static inline void perf_direct_init(struct perf_event *event) { }
static inline void perf_direct_sched_in(struct perf_event *event) { }
static inline void perf_direct_reset(struct perf_event *event) { }
static inline void perf_direct_allow(struct perf_event *event, u64 mask) { }
static inline void perf_direct_publish(struct perf_event *event,
				       unsigned int index) { }
static inline void perf_direct_withdraw(struct perf_event *event) { }

#endif /* CONFIG_PERF_DIRECT_READ */

#endif /* _LINUX_PERF_DIRECT_H */
