// SPDX-License-Identifier: GPL-2.0
/*
 * BPF_MAP_TYPE_PERF_EVENT_ARRAY: perf events for programs to read or write.
 *
 * User space stores an event's file descriptor and looks up the event's id.
 * Programs reach the events only through helpers.  arraymap.c owns the array
 * and the exchange of its pointers; this file owns what they point at.
 */
#include <linux/bpf.h>
#include <linux/bpf_perf_slot.h>
#include <linux/btf_ids.h>
#include <linux/file.h>
#include <linux/perf_direct.h>
#include <linux/perf_gate.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "fd_array.h"

static struct bpf_array *perf_array_of(const struct bpf_map *map)
{
	return container_of(map, struct bpf_array, map);
}

/* The kfuncs of gates come with BPF_EVENTS, so without it there is none. */
static struct perf_gate *perf_array_gate(const struct bpf_map *map)
{
	return IS_ENABLED(CONFIG_BPF_EVENTS) ? perf_array_of(map)->gate : NULL;
}

#ifdef CONFIG_PERF_EVENTS
/* Returns an enum bpf_perf_class, or an error if @event cannot be stored. */
static int perf_slot_classify(struct bpf_map *map, struct perf_event *event)
{
	/*
	 * An event that has children is of use only for gating.  Anything else is
	 * accepted, even if it cannot be read from here: another CPU's event,
	 * another task's, or one that only takes output.
	 */
	if (event->attr.inherit)
		return perf_array_gate(map) ? BPF_PERF_INHERITED : -EOPNOTSUPP;

	if (perf_direct_capable(event))
		return BPF_PERF_COUNTER;

	/* The two clocks have PMUs of their own, and need their driver. */
	if (event->pmu->type == PERF_TYPE_SOFTWARE ||
	    event->pmu->type == PERF_TYPE_TRACEPOINT)
		return BPF_PERF_SOFTWARE;

	return BPF_PERF_GENERIC;
}

/* A value has room for the low half of what PERF_EVENT_IOC_ID gives. */
static u32 perf_slot_id(void *ptr)
{
	const struct bpf_event_entry *entry = ptr;

	return lower_32_bits(entry->event->id);
}
#else
/* The map can be created, but perf_event_get() lets nothing into it. */
static int perf_slot_classify(struct bpf_map *map, struct perf_event *event)
{
	return -EOPNOTSUPP;
}

#define perf_slot_id NULL
#endif

static int perf_slot_gate(struct bpf_map *map, struct bpf_perf_slot *slot)
{
	if (!perf_array_gate(map))
		return 0;

	slot->gate = bpf_map_kzalloc(map, perf_gate_size(), GFP_USER);
	if (!slot->gate)
		return -ENOMEM;

	return perf_gate_attach(slot->entry.event, slot->gate, perf_array_gate(map));
}

static void *perf_slot_create(struct bpf_map *map, struct file *map_file,
			      int fd)
{
	struct file *file = perf_event_get(fd);
	struct bpf_perf_slot *slot;
	int ret;

	if (IS_ERR(file))
		return file;

	ret = perf_slot_classify(map, file->private_data);
	if (ret < 0)
		goto put_file;

	slot = kzalloc_obj(*slot);
	if (!slot) {
		ret = -ENOMEM;
		goto put_file;
	}

	slot->class = ret;
	slot->entry.event = file->private_data;
	slot->entry.perf_file = file;
	/* Only ever compared, so it needs no reference. */
	slot->entry.map_file = map_file;

	ret = perf_slot_gate(map, slot);
	if (!ret)
		return &slot->entry;

	kfree(slot->gate);
	kfree(slot);
put_file:
	fput(file);
	return ERR_PTR(ret);
}

static void perf_slot_free_rcu(struct rcu_head *rcu)
{
	struct bpf_perf_slot *slot;

	slot = container_of(rcu, struct bpf_perf_slot, entry.rcu);
	fput(slot->entry.perf_file);
	kfree(slot->gate);
	kfree(slot);
}

/*
 * Plain RCU is enough even for sleepable programs: the helpers and the kfuncs
 * disable preemption while they use a slot, and return no pointer to it.
 */
static void perf_slot_put(struct bpf_map *map, void *ptr, bool need_defer)
{
	struct bpf_event_entry *entry = ptr;

	if (perf_array_gate(map))
		perf_gate_detach(entry->event, bpf_perf_slot(entry)->gate);
	call_rcu(&entry->rcu, perf_slot_free_rcu);
}

/* Closing a file of the map removes the events that were stored through it. */
static void perf_event_array_release(struct bpf_map *map, struct file *map_file)
{
	struct bpf_array *array = perf_array_of(map);
	struct bpf_event_entry *entry;
	u32 i;

	if (map->map_flags & BPF_F_PRESERVE_ELEMS)
		return;

	for (i = 0; i < map->max_entries; i++) {
		rcu_read_lock();
		entry = READ_ONCE(array->ptrs[i]);
		/* An event that another file stores meanwhile must stay. */
		if (entry && entry->map_file == map_file &&
		    cmpxchg(&array->ptrs[i], entry, NULL) == entry)
			perf_slot_put(map, entry, true);
		rcu_read_unlock();
		cond_resched();
	}
}

static struct bpf_map *perf_event_array_alloc(union bpf_attr *attr)
{
	struct perf_gate *gate = NULL;
	struct bpf_map *map;

	if (attr->map_flags & BPF_F_SAMPLE_GATE) {
		if (!IS_ENABLED(CONFIG_BPF_EVENTS))
			return ERR_PTR(-EOPNOTSUPP);
		gate = kzalloc(perf_gate_size(), GFP_USER | __GFP_ACCOUNT);
		if (!gate)
			return ERR_PTR(-ENOMEM);
		gate->parks = attr->map_flags & BPF_F_GATE_PARK;
	}

	map = array_map_alloc(attr);
	if (IS_ERR(map))
		kfree(gate);
	else
		perf_array_of(map)->gate = gate;
	return map;
}

static void perf_event_array_free(struct bpf_map *map)
{
	/* Otherwise each event has left with the file that stored it. */
	if (map->map_flags & BPF_F_PRESERVE_ELEMS)
		bpf_fd_array_map_clear(map, false);

	/* An overflow may still be looking at it. */
	if (perf_array_gate(map))
		kfree_rcu(perf_array_gate(map), rcu);
	fd_array_map_free(map);
}

/* The event is held by its file, as the slot can go while this sleeps. */
static void perf_slot_show_gate(struct bpf_map *map, u32 index, struct seq_file *m)
{
	struct bpf_event_entry *entry;
	struct file *file;
	int count;

	scoped_guard(rcu) {
		entry = bpf_perf_entry(map, index);
		if (!entry)
			return;
		file = get_file(entry->perf_file);
		count = atomic_read(&bpf_perf_slot(entry)->gate->count);
	}

	seq_printf(m, "gate_slot:\t%u count:%d parked:%u\n", index, count,
		   perf_gate_nr_parked(file->private_data));
	fput(file);
}

/**
 * bpf_perf_event_array_show_fdinfo() - show a map's gates, if it has any
 * @map:	a BPF_MAP_TYPE_PERF_EVENT_ARRAY
 * @m:		its fdinfo
 *
 * Context: Process.
 */
void bpf_perf_event_array_show_fdinfo(struct bpf_map *map, struct seq_file *m)
{
	struct perf_gate *gate = perf_array_gate(map);

	if (!gate)
		return;

	seq_printf(m, "gate_count:\t%d\n", atomic_read(&gate->count));
	for (u32 i = 0; i < map->max_entries; i++) {
		perf_slot_show_gate(map, i, m);
		cond_resched();
	}
}

BTF_ID_LIST_SINGLE(perf_event_array_btf_ids, struct, bpf_array)
const struct bpf_map_ops perf_event_array_map_ops = {
	.map_alloc_check	= fd_array_map_alloc_check,
	.map_alloc		= perf_event_array_alloc,
	.map_release		= perf_event_array_release,
	.map_free		= perf_event_array_free,
	.map_get_next_key	= bpf_array_get_next_key,
	.map_lookup_elem	= fd_array_map_lookup_elem,
	.map_delete_elem	= fd_array_map_delete_elem,
	.map_fd_get_ptr		= perf_slot_create,
	.map_fd_put_ptr		= perf_slot_put,
	.map_fd_sys_lookup_elem	= perf_slot_id,
	.map_meta_equal		= bpf_map_meta_equal,
	.map_check_btf		= map_check_no_btf,
	.map_mem_usage		= array_map_mem_usage,
	.map_btf_id		= &perf_event_array_btf_ids[0],
};
