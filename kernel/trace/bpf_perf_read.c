// SPDX-License-Identifier: GPL-2.0
/*
 * bpf_perf_event_read() and bpf_perf_event_read_value().
 *
 * Whatever a read executes is added to what the program measures.  So each
 * helper is one straight line for a counter that is running on this CPU, and
 * leaves every other case, errors included, to bpf_perf_read_slow().
 *
 * Both run in any context.  They disable preemption, which keeps a per-task
 * event on its counter and is also the RCU read section that a sleepable
 * program lacks; rcu_read_lock() would be a call.  The short forms of
 * bpf_perf_event_read() leave out what the verifier has proved needless.
 */
#include <linux/bpf.h>
#include <linux/bpf_perf_read.h>
#include <linux/bpf_perf_slot.h>
#include <linux/filter.h>
#include <linux/perf_direct.h>

#include "bpf_perf_read.h"

/* NULL for an empty slot, and beyond the map. */
static __always_inline struct bpf_event_entry *bpf_perf_find_entry(struct bpf_map *map,
								   u64 index)
{
	return likely(index < map->max_entries) ? bpf_perf_entry(map, index) : NULL;
}

static __always_inline bool bpf_perf_read_fast(struct bpf_map *map, u64 flags, u64 *value)
{
	struct bpf_event_entry *entry = bpf_perf_find_entry(map, bpf_perf_index(flags));

	/* Events of the other classes are never published. */
	return likely(entry) && perf_direct_try_read(entry->event, value, NULL, NULL);
}

static int bpf_perf_read_entry(struct bpf_event_entry *entry, u64 *value, u64 *enabled,
			       u64 *running)
{
	struct perf_event *event;

	if (!entry)
		return -ENOENT;
	event = entry->event;

	switch (bpf_perf_slot(entry)->class) {
	case BPF_PERF_COUNTER:
		return perf_direct_read(event, value, enabled, running);
	case BPF_PERF_SOFTWARE:
		/* Being scheduled here, it is this CPU's or this task's. */
		if (!enabled && READ_ONCE(event->oncpu) == smp_processor_id()) {
			*value = local64_read(&event->count);
			return 0;
		}
		break;
	case BPF_PERF_INHERITED:
		return -EOPNOTSUPP;
	case BPF_PERF_GENERIC:
		break;
	}

	return perf_event_read_local(event, value, enabled, running);
}

/* Any read, with every check.  Preemption must be off. */
int bpf_perf_read_slow(struct bpf_map *map, u64 flags, u64 *value, u64 *enabled,
		       u64 *running)
{
	u64 index = bpf_perf_index(flags);

	if (flags & ~BPF_F_INDEX_MASK)
		return -EINVAL;
	if (index >= map->max_entries)
		return -E2BIG;

	return bpf_perf_read_entry(bpf_perf_entry(map, index), value, enabled, running);
}

/* Out of line, so that the helper needs no stack frame. */
static noinline u64 bpf_perf_count_slow(struct bpf_map *map, u64 flags)
{
	u64 value;
	int err;

	err = bpf_perf_read_slow(map, flags, &value, NULL, NULL);

	/* The ABI has one return value for the count and the error. */
	return err ? err : value;
}

BPF_CALL_2(bpf_perf_event_read, struct bpf_map *, map, u64, flags)
{
	u64 value;

	preempt_disable_notrace();
	if (unlikely(!bpf_perf_read_fast(map, flags, &value)))
		value = bpf_perf_count_slow(map, flags);
	preempt_enable_notrace();

	return value;
}

static noinline u64 bpf_perf_short_slow(struct bpf_event_entry *entry)
{
	u64 value;
	int err;

	guard(preempt_notrace)();
	err = bpf_perf_read_entry(entry, &value, NULL, NULL);

	return err ? err : value;
}

/*
 * The caller is under RCU and cannot migrate.  It may be preempted, but if that
 * takes the event off its counter, the read notices as it does an overflow.
 */
static __always_inline u64 bpf_perf_read_short(struct bpf_event_entry *entry)
{
	u64 value;

	if (likely(entry) &&
	    likely(perf_direct_try_read(entry->event, &value, NULL, NULL)))
		return value;

	return bpf_perf_short_slow(entry);
}

BPF_CALL_1(bpf_perf_event_read_entry, struct bpf_event_entry *, entry)
{
	return bpf_perf_read_short(entry);
}

BPF_CALL_1(bpf_perf_event_read_cpu, struct bpf_map *, map)
{
	return bpf_perf_read_short(bpf_perf_entry(map, (u32)raw_smp_processor_id()));
}

const struct bpf_func_proto bpf_perf_event_read_proto = {
	.func		= bpf_perf_event_read,
	.gpl_only	= true,
	.ret_type	= RET_INTEGER,
	.arg1_type	= ARG_CONST_MAP_PTR,
	.arg2_type	= ARG_ANYTHING,
};

/* The verifier takes the buffer to be initialised even after an error. */
static noinline long bpf_perf_value_fail(void *buf, u32 size, int err)
{
	memset(buf, 0, size);

	return err;
}

/* This and the next are out of line, so that the helper saves few registers. */
static noinline long bpf_perf_value_slow(struct bpf_map *map, u64 flags,
					 struct bpf_perf_event_value *buf)
{
	int err = bpf_perf_read_slow(map, flags, &buf->counter, &buf->enabled,
				     &buf->running);

	return err ? bpf_perf_value_fail(buf, sizeof(*buf), err) : 0;
}

static noinline long bpf_perf_value_again(struct perf_event *event,
					  struct bpf_perf_event_value *buf)
{
	int err = perf_direct_read(event, &buf->counter, &buf->enabled,
				   &buf->running);

	return err ? bpf_perf_value_fail(buf, sizeof(*buf), err) : 0;
}

/* @index is from bpf_perf_index(), and so means what its flags did. */
static __always_inline long bpf_perf_read_value(struct bpf_map *map, u64 index,
						struct bpf_perf_event_value *buf)
{
	struct bpf_event_entry *entry = bpf_perf_find_entry(map, index);
	struct perf_event *event;
	unsigned int seq;

	if (unlikely(!entry))
		return bpf_perf_value_slow(map, index, buf);

	event = entry->event;
	if (unlikely(!perf_direct_begin(event, &seq)))
		return bpf_perf_value_slow(map, index, buf);

	buf->counter = perf_direct_count(event);
	perf_direct_times(event, local_clock_noinstr(), &buf->enabled, &buf->running);
	if (unlikely(!perf_direct_end(event, seq)))
		return bpf_perf_value_again(event, buf);

	return 0;
}

BPF_CALL_4(bpf_perf_event_read_value, struct bpf_map *, map, u64, flags,
	   struct bpf_perf_event_value *, buf, u32, size)
{
	if (unlikely(size != sizeof(*buf)))
		return bpf_perf_value_fail(buf, size, -EINVAL);

	guard(preempt_notrace)();
	return bpf_perf_read_value(map, bpf_perf_index(flags), buf);
}

const struct bpf_func_proto bpf_perf_event_read_value_proto = {
	.func		= bpf_perf_event_read_value,
	.gpl_only	= true,
	.ret_type	= RET_INTEGER,
	.arg1_type	= ARG_CONST_MAP_PTR,
	.arg2_type	= ARG_ANYTHING,
	.arg3_type	= ARG_PTR_TO_UNINIT_MEM,
	.arg4_type	= ARG_MEM_SIZE,
};
