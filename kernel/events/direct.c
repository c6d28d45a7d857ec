// SPDX-License-Identifier: GPL-2.0
/*
 * Direct reads: the parts that need not be inline.
 * <linux/perf_direct.h> has the protocol.
 */
#include <linux/irqflags.h>
#include <linux/perf_direct.h>

/* A sampling period shorter than one read would spoil every attempt. */
#define PERF_DIRECT_TRIES	4

/**
 * perf_direct_read() - perf_event_read_local() that does not trust a fold
 * @event:	an event that is perf_direct_capable()
 * @value:	receives the count
 * @enabled:	receives the time enabled; NULL if the times are not wanted
 * @running:	receives the time running; NULL if and only if @enabled is
 *
 * Context: Any, including NMI.  Preemption must be off.
 * Return: 0, or the error that perf_event_read_local() gives.
 */
int perf_direct_read(struct perf_event *event, u64 *value, u64 *enabled,
		     u64 *running)
{
	int tries, err;

	/* From here on only an NMI can write, and it leaves ->cpu as it was. */
	guard(irqsave)();

	for (tries = 0; tries < PERF_DIRECT_TRIES; tries++) {
		if (perf_direct_try_read(event, value, enabled, running))
			return 0;
		if (READ_ONCE(event->direct.cpu) != smp_processor_id())
			break;
	}

	/*
	 * Either the event is not counting here, and this gives the error or
	 * the times.  Or NMIs keep interrupting us, so we are not an NMI that
	 * has split a fold.
	 */
	err = perf_event_read_local(event, value, enabled, running);
	if (!err && perf_direct_withdrawn(event))
		*value = READ_ONCE(event->direct.last);

	return err;
}

/**
 * perf_direct_reset() - zero the count of a capable event
 * @event:	the event, just folded
 *
 * An overflow may withdraw and publish the event at any point in here.  That
 * carries ->base forward by a difference, which commutes with ours.
 *
 * Context: The event's CPU with interrupts off, unless the event is inactive
 * and cannot become active.
 */
void perf_direct_reset(struct perf_event *event)
{
	struct perf_direct *direct = &event->direct;

	local64_sub(local64_xchg(&event->count, 0), &direct->base);
	WRITE_ONCE(direct->last, 0);
	WRITE_ONCE(direct->seq, direct->seq + 1);
}
