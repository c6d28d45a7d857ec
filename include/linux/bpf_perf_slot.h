/* SPDX-License-Identifier: GPL-2.0 */
/* One slot of a BPF_MAP_TYPE_PERF_EVENT_ARRAY. */
#ifndef _LINUX_BPF_PERF_SLOT_H
#define _LINUX_BPF_PERF_SLOT_H

#include <linux/bpf.h>
#include <linux/smp.h>

/**
 * enum bpf_perf_class - how an event is read
 * @BPF_PERF_GENERIC:	through its driver, by perf_event_read_local()
 * @BPF_PERF_COUNTER:	from its hardware counter, by perf_direct_read()
 * @BPF_PERF_SOFTWARE:	from event->count, which is always up to date
 * @BPF_PERF_INHERITED:	not at all, as no program could sum up its children
 *
 * The class rests on what never changes.  Whether the event is scheduled,
 * where, and on which counter is found out at each read.
 */
enum bpf_perf_class {
	BPF_PERF_GENERIC,
	BPF_PERF_COUNTER,
	BPF_PERF_SOFTWARE,
	BPF_PERF_INHERITED,
};

/**
 * struct bpf_perf_slot - a stored event
 * @entry:	what bpf_array::ptrs points at; all that the output helpers use
 * @class:	how to read the event
 * @gate:	the event's own gate, in a map with BPF_F_SAMPLE_GATE
 *
 * A slot is never modified.  It holds the event's file, and is freed an RCU
 * grace period after it has left the map.
 */
struct bpf_perf_slot {
	struct bpf_event_entry entry;
	enum bpf_perf_class class;
	struct perf_gate *gate;
};

static inline struct bpf_perf_slot *bpf_perf_slot(struct bpf_event_entry *entry)
{
	return container_of(entry, struct bpf_perf_slot, entry);
}

/* The slot that @flags names.  Unknown flags give one beyond any map's end. */
static __always_inline u64 bpf_perf_index(u64 flags)
{
	return flags == BPF_F_CURRENT_CPU ? raw_smp_processor_id() : flags;
}

/* What slot @index, which is within @map, holds.  The caller is under RCU. */
static __always_inline struct bpf_event_entry *
bpf_perf_entry(struct bpf_map *map, u64 index)
{
	return READ_ONCE(container_of(map, struct bpf_array, map)->ptrs[index]);
}

void bpf_perf_event_array_show_fdinfo(struct bpf_map *map, struct seq_file *m);

#endif /* _LINUX_BPF_PERF_SLOT_H */
