// SPDX-License-Identifier: GPL-2.0
/* bpf_perf_event_read_batch(): several counters for one reading of the clock. */
#include <linux/bpf_perf_slot.h>
#include <linux/btf.h>
#include <linux/irqflags.h>
#include <linux/perf_direct.h>
#include <linux/sched/clock.h>

#include "bpf_perf_kfunc.h"
#include "bpf_perf_read.h"

/* Give every reading the error, so that none passes for a count of zero. */
static noinline int bpf_perf_batch_fail(struct bpf_perf_event_reading *out, u32 size,
					int err)
{
	memset(out, 0, size);
	for (u32 i = 0; i < size / sizeof(*out); i++)
		out[i].err = err;

	return err;
}

/* Returns the batch's first error, given @err for the slots before this one. */
static noinline int bpf_perf_batch_slow(struct bpf_map *map, u64 index,
					struct bpf_perf_event_reading *out, int err)
{
	struct bpf_perf_event_value *value = &out->value;

	out->err = bpf_perf_read_slow(map, index, &value->counter,
				      &value->enabled, &value->running);
	if (out->err)
		memset(value, 0, sizeof(*value));

	return err ?: out->err;
}

__bpf_kfunc_start_defs();

/**
 * bpf_perf_event_read_batch() - read the events in consecutive slots
 * @events__map: a BPF_MAP_TYPE_PERF_EVENT_ARRAY
 * @flags:	the first slot; or BPF_F_CURRENT_CPU, for the CPU's number times
 *		the number of readings
 * @out:	an array of 1 to BPF_PERF_EVENT_BATCH_MAX of
 *		struct bpf_perf_event_reading
 * @out__sz:	its size in bytes
 *
 * Each reading is what bpf_perf_event_read_value() gives and returns for its
 * slot.  The counters are read one after another, with interrupts off.
 *
 * Context: Any, including NMI.
 * Return: 0 if every slot was read, or else the first reading's error that is
 * not 0.  These two are errors of the whole call, and every reading gets them:
 * * %-EINVAL	- the map's type, @flags or @out__sz is wrong
 * * %-E2BIG	- there are too many readings, or the last slot is beyond the map
 */
__bpf_kfunc int bpf_perf_event_read_batch(void *events__map, u64 flags, void *out,
					  u32 out__sz)
{
	struct bpf_perf_event_reading *reading = out;
	u32 count = out__sz / sizeof(*reading);
	struct bpf_map *map = events__map;
	u64 index = flags, end, clock;
	unsigned long irqs;
	int err = 0;

	if (unlikely(map->map_type != BPF_MAP_TYPE_PERF_EVENT_ARRAY ||
		     flags & ~BPF_F_INDEX_MASK ||
		     !count || out__sz % sizeof(*reading)))
		return bpf_perf_batch_fail(out, out__sz, -EINVAL);

	if (flags == BPF_F_CURRENT_CPU)
		index = (u64)raw_smp_processor_id() * count;
	end = index + count;
	if (unlikely(count > BPF_PERF_EVENT_BATCH_MAX || end > map->max_entries))
		return bpf_perf_batch_fail(out, out__sz, -E2BIG);

	/*
	 * An event that was scheduled in after the clock was read would have its
	 * times go backwards.  This is also the RCU read section.
	 */
	local_irq_save(irqs);
	clock = local_clock();

	do {
		struct bpf_event_entry *entry = bpf_perf_entry(map, index);
		struct bpf_perf_event_value *value = &reading->value;
		struct perf_event *event = likely(entry) ? entry->event : NULL;

		if (likely(entry) &&
		    likely(perf_direct_try_read(event, &value->counter, NULL, NULL))) {
			perf_direct_times(event, clock, &value->enabled,
					  &value->running);
			reading->err = 0;
		} else {
			err = bpf_perf_batch_slow(map, index, reading, err);
		}
		reading++;
	} while (++index < end);

	local_irq_restore(irqs);
	return err;
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(batch_kfunc_ids)
BTF_ID_FLAGS(func, bpf_perf_event_read_batch)
BTF_KFUNCS_END(batch_kfunc_ids)

static int batch_kfunc_filter(const struct bpf_prog *prog, u32 id)
{
	return bpf_perf_kfunc_filter(&batch_kfunc_ids, prog, id);
}

static const struct btf_kfunc_id_set batch_kfunc_set = {
	.owner	= THIS_MODULE,
	.set	= &batch_kfunc_ids,
	.filter	= batch_kfunc_filter,
};

static int __init batch_kfunc_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_UNSPEC, &batch_kfunc_set);
}
late_initcall(batch_kfunc_init);
