// SPDX-License-Identifier: GPL-2.0
/*
 * The kfuncs that enable and disable the gates of a map with BPF_F_SAMPLE_GATE:
 *
 *	SEC("fentry/vfs_write")
 *	int enter(void *ctx)
 *	{
 *		return bpf_perf_event_sample_enable(&events, BPF_F_WHOLE_MAP);
 *	}
 *
 * and likewise bpf_perf_event_sample_disable() in fexit.  The map has a gate,
 * and so has each event in it; an event samples while either is open.
 */
#include <linux/bpf_perf_slot.h>
#include <linux/btf.h>
#include <linux/perf_gate.h>

#include "bpf_perf_kfunc.h"

enum gate_op {
	GATE_ENABLE,
	GATE_DISABLE,
	GATE_RESET,
};

static __always_inline int bpf_gate_apply(struct perf_gate *gate, enum gate_op op)
{
	if (op == GATE_ENABLE)
		return perf_gate_enable(gate);
	if (op == GATE_DISABLE)
		return perf_gate_disable(gate, false) ? 0 : -EALREADY;

	return perf_gate_disable(gate, true);
}

static __always_inline int bpf_gate_call(struct bpf_map *map, u64 flags,
					 enum gate_op op)
{
	struct bpf_event_entry *entry;
	u64 index;
	int ret;

	if (unlikely(map->map_type != BPF_MAP_TYPE_PERF_EVENT_ARRAY ||
		     !(map->map_flags & BPF_F_SAMPLE_GATE)))
		return -EOPNOTSUPP;

	if (flags == BPF_F_WHOLE_MAP)
		return bpf_gate_apply(container_of(map, struct bpf_array, map)->gate, op);

	index = bpf_perf_index(flags);
	if (unlikely(index >= map->max_entries))
		return flags & ~BPF_F_INDEX_MASK ? -EINVAL : -E2BIG;

	/* The RCU read section that a sleepable program lacks. */
	preempt_disable_notrace();
	entry = bpf_perf_entry(map, index);
	ret = likely(entry) ? bpf_gate_apply(bpf_perf_slot(entry)->gate, op) : -ENOENT;
	preempt_enable_notrace();

	return ret;
}

__bpf_kfunc_start_defs();

/**
 * bpf_perf_event_sample_enable() - enter a region in which events sample
 * @events__map: a BPF_MAP_TYPE_PERF_EVENT_ARRAY with BPF_F_SAMPLE_GATE
 * @flags:	a slot, BPF_F_CURRENT_CPU or BPF_F_WHOLE_MAP
 *
 * Adds one to the count of the event in that slot, or of the map.
 *
 * Context: Any, including NMI.  Never sleeps or waits for another CPU.
 * Return: 0, or
 * * %-EOPNOTSUPP	- the map has no gates
 * * %-EINVAL		- @flags has an unknown bit
 * * %-E2BIG		- the slot is beyond the end of the map
 * * %-ENOENT		- the slot is empty
 * * %-EOVERFLOW	- the count is INT_MAX
 */
__bpf_kfunc int bpf_perf_event_sample_enable(void *events__map, u64 flags)
{
	return bpf_gate_call(events__map, flags, GATE_ENABLE);
}

/**
 * bpf_perf_event_sample_disable() - leave a region in which events sample
 * @events__map: as for bpf_perf_event_sample_enable()
 * @flags:	likewise
 *
 * Context: Any, including NMI.  Never sleeps or waits for another CPU.
 * Return: 0; -EALREADY if the count is zero, which it stays; or an error of the
 * arguments as for bpf_perf_event_sample_enable().
 */
__bpf_kfunc int bpf_perf_event_sample_disable(void *events__map, u64 flags)
{
	return bpf_gate_call(events__map, flags, GATE_DISABLE);
}

/**
 * bpf_perf_event_sample_reset() - take one count to zero
 * @events__map: as for bpf_perf_event_sample_enable()
 * @flags:	likewise.  BPF_F_WHOLE_MAP leaves the slots' own counts alone.
 *
 * For a program that has lost track, as after a missed return probe.
 *
 * Context: Any, including NMI.  Never sleeps or waits for another CPU.
 * Return: What the count was, or an error of the arguments as for
 * bpf_perf_event_sample_enable().
 */
__bpf_kfunc int bpf_perf_event_sample_reset(void *events__map, u64 flags)
{
	return bpf_gate_call(events__map, flags, GATE_RESET);
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(gate_kfunc_ids)
BTF_ID_FLAGS(func, bpf_perf_event_sample_enable)
BTF_ID_FLAGS(func, bpf_perf_event_sample_disable)
BTF_ID_FLAGS(func, bpf_perf_event_sample_reset)
BTF_KFUNCS_END(gate_kfunc_ids)

static int gate_kfunc_filter(const struct bpf_prog *prog, u32 id)
{
	return bpf_perf_kfunc_filter(&gate_kfunc_ids, prog, id);
}

static const struct btf_kfunc_id_set gate_kfunc_set = {
	.owner	= THIS_MODULE,
	.set	= &gate_kfunc_ids,
	.filter	= gate_kfunc_filter,
};

static int __init gate_kfunc_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_UNSPEC, &gate_kfunc_set);
}
late_initcall(gate_kfunc_init);
