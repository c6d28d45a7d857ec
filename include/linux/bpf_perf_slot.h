/* SPDX-License-Identifier: GPL-2.0 */
/* One slot of a BPF_MAP_TYPE_PERF_EVENT_ARRAY. */
#ifndef _LINUX_BPF_PERF_SLOT_H
#define _LINUX_BPF_PERF_SLOT_H

#include <linux/bpf.h>

/**
 * enum bpf_perf_class - how an event is read
 * @BPF_PERF_GENERIC:	through its driver, by perf_event_read_local()
 * @BPF_PERF_COUNTER:	from its hardware counter, by perf_direct_read()
 * @BPF_PERF_SOFTWARE:	from event->count, which is always up to date
 *
 * The class rests on what never changes.  Whether the event is scheduled,
 * where, and on which counter is found out at each read.
 */
enum bpf_perf_class {
	BPF_PERF_GENERIC,
	BPF_PERF_COUNTER,
	BPF_PERF_SOFTWARE,
};

/**
 * struct bpf_perf_slot - a stored event
 * @entry:	what bpf_array::ptrs points at; all that the output helpers use
 * @class:	how to read the event
 *
 * A slot is never modified.  It holds the event's file, and is freed an RCU
 * grace period after it has left the map.
 */
struct bpf_perf_slot {
	struct bpf_event_entry entry;
	enum bpf_perf_class class;
};

static inline struct bpf_perf_slot *bpf_perf_slot(struct bpf_event_entry *entry)
{
	return container_of(entry, struct bpf_perf_slot, entry);
}

#endif /* _LINUX_BPF_PERF_SLOT_H */
