// SPDX-License-Identifier: GPL-2.0
/* Getting leaders for events.  See sharing.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bperf/attr_map.h>
#include <bpf/bpf.h>
#include <perf/bpf_perf.h>

#include "bperf_leader.skel.h"
#include "lib/counters.h"
#include "lib/files.h"
#include "lib/programs.h"
#include "lib/hash.h"
#include "lib/sharing.h"

#define MAX_NOTICES	8

static struct bperf_attr_map attr_map;
static int attr_map_fd = -1;

bool has_read_value(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = !try_helper(BPF_FUNC_perf_event_read_value);
	return answer;
}

/*
 * The perf that goes with this kernel has keys of this size, and fails if it finds a map with
 * others.  Given too large a size, the kernel writes back its own.  But perf is built with the
 * copy of the header in tools/, as we are, and that can lag: in 7.3 it lacks 32 bytes.
 */
static unsigned int perfs_attr_size(void)
{
	struct perf_event_attr attr = { .size = ~0U };

	syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	return errno == E2BIG ? MIN(attr.size, sizeof(attr)) : sizeof(attr);
}

static void passing_over(const char *why)
{
	notice("%s; leaving it alone", why);
}

/* Only a map that was asked for by @path must open.  attr_map.why has the cause. */
static struct error *open_attr_map(const char *path)
{
	if (attr_map.key_size)
		return NULL;

	attr_map = (struct bperf_attr_map){
		.path = path, .sysfs = sysfs__mountpoint() ?: "/sys",
		.key_size = perfs_attr_size(), .warn = passing_over,
	};
	attr_map_fd = bperf_attr_map_open(&attr_map);
	if (attr_map_fd < 0 && path)
		return failure("%s\nGive --attr-map an unused path on a bpffs, as root.",
			       attr_map.why);
	return NULL;
}

/* The bytes that perf stat has for the event, or NULL if they do not fit a key. */
static struct perf_event_attr *make_key(struct perf_event_attr attr)
{
	char *key = xalloc(1, MAX(sizeof(attr), attr_map.key_size));

	attr.size = attr_map.key_size;
	/* perf makes every tracepoint and breakpoint ready for sampling. */
	if (attr.type == PERF_TYPE_TRACEPOINT)
		attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
				   PERF_SAMPLE_PERIOD;
	if (attr.type == PERF_TYPE_TRACEPOINT || attr.type == PERF_TYPE_BREAKPOINT)
		attr.sample_period = 1;
	memcpy(key, &attr, sizeof(attr));

	for (size_t i = attr_map.key_size; i < sizeof(attr); i++) {
		if (key[i])
			return NULL;
	}
	return (void *)key;
}

/*
 * An attr has no room for a group or for CPUs.  So a hash of those goes into sig_data, which
 * no counting event uses, and keeps sessions that want the plain event from joining.
 */
static __u64 tag_of(const struct leader *leaders, int count)
{
	__u64 hash = EMPTY_HASH;

	if (count == 1 && !leaders->event->narrowed)
		return 0;

	for (const struct leader *leader = leaders; leader < leaders + count; leader++) {
		const struct variant *variant = leader->variant;
		const char *cpus = variant->cpus ? format_cpus(variant->cpus) : "";

		hash = hash_bytes(hash, make_key(variant->attr), attr_map.key_size);
		hash = hash_bytes(hash, cpus, strlen(cpus) + 1);
	}
	return hash;
}

static __u32 link_id(const struct leader *leader)
{
	struct bpf_link_info link = {};
	__u32 size = sizeof(link);

	return bpf_link_get_info_by_fd(leader->fds.link_fd, &link, &size) ? 0 : link.id;
}

/* The others' keys name the first's link, so that nobody joins parts of two like groups. */
static void *key_of(const struct leader *leaders, int count, int index)
{
	struct perf_event_attr *key = make_key(leaders[index].variant->attr);

	key->sig_data = tag_of(leaders, count);
	if (index)
		key->sig_data ^= (__u64)link_id(leaders) << 32 | index;
	return key;
}

void close_on_cpu(const struct leader *leaders, int count, int cpu)
{
	for (int i = 0; i < count; i++)
		bpf_map_delete_elem(leaders[i].events_fd, &cpu);
}

struct error *open_on_cpu(const struct leader *leaders, int count, int cpu)
{
	int nr_events = leaders[count - 1].event - leaders->event + 1;
	int *fds = xalloc(nr_events, sizeof(*fds));
	struct error *err = open_group(leaders->event, nr_events, cpu, !has_read_value(), fds);

	for (const struct leader *leader = leaders; leader < leaders + count && !err; leader++) {
		int fd = fds[leader->event - leaders->event];

		if (fd >= 0 && cpu_is_in(leader->variant->cpus, cpu) &&
		    bpf_map_update_elem(leader->events_fd, &cpu, &fd, BPF_ANY))
			err = failure("BPF cannot read %s: %s\nLeave it out.", leader->event->name,
				      strerror(errno));
	}

	/* The maps keep them, until the last session has gone. */
	for (int i = 0; i < nr_events; i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
	free(fds);
	return err;
}

/* The program is perf's own. */
static struct error *load_leader(struct leader *leader)
{
	struct bperf_leader_bpf *skel = bperf_leader_bpf__open();
	struct error *err;

	if (!skel)
		return load_error(-errno);

	bpf_map__set_max_entries(skel->maps.events, possible_cpus());
	err = load_error(bperf_leader_bpf__load(skel) ?: bperf_leader_bpf__attach(skel));
	if (err) {
		bperf_leader_bpf__destroy(skel);
		return err;
	}

	leader->fds.link_fd = bpf_link__fd(skel->links.on_switch);
	leader->fds.prog_fd = bpf_program__fd(skel->progs.on_switch);
	leader->fds.diff_fd = bpf_map__fd(skel->maps.diff_readings);
	leader->events_fd = bpf_map__fd(skel->maps.events);
	leader->prev_fd = bpf_map__fd(skel->maps.prev_readings);
	return NULL;
}

static struct error *make_private_map(struct leader *leader)
{
	leader->prev_fd = -1;
	leader->events_fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "events", sizeof(int),
					   sizeof(int), possible_cpus(), NULL);
	return load_error(MIN(leader->events_fd, 0));
}

static struct error *new_leaders(struct leader *leaders, int count, bool to_share)
{
	struct error *err = NULL;

	for (int i = 0; i < count && !err; i++)
		err = to_share ? load_leader(&leaders[i]) : make_private_map(&leaders[i]);
	for (int cpu = 0; cpu < possible_cpus() && !err; cpu++) {
		if (count > 1 || cpu_is_in(leaders->variant->cpus, cpu))
			err = open_on_cpu(leaders, count, cpu);
	}
	return err;
}

static void close_leaders(struct leader *leaders, int count)
{
	for (struct leader *leader = leaders; leader < leaders + count; leader++) {
		bperf_leader_close(&leader->fds);
		close(leader->events_fd);
		close(leader->prev_fd);
		leader->shared = false;
	}
}

static bool lacks_a_cpu(const struct leader *leader)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (cpu_is_in(leader->variant->cpus, cpu) && cpu_is_online(cpu) &&
		    !bperf_leader_counts_on(&leader->fds, cpu))
			return true;
	}
	return false;
}

/* This and publish() need the attr map to be locked. */
static bool join(struct leader *leaders, int count)
{
	for (int i = 0; i < count; i++) {
		struct leader *leader = &leaders[i];

		if (!bperf_leader_find(attr_map_fd, key_of(leaders, count, i), &leader->fds)) {
			close_leaders(leaders, i);
			return false;
		}

		leader->events_fd = bperf_leader_open_map(&leader->fds, "events");
		leader->prev_fd = bperf_leader_open_map(&leader->fds, "prev_readings");
		/* New ones take their place, and they live on for the sessions that have them. */
		if (leader->events_fd < 0 || leader->prev_fd < 0 || lacks_a_cpu(leader)) {
			close_leaders(leaders, i + 1);
			return false;
		}
	}
	return true;
}

static bool publish_one(const struct leader *leader, const void *key)
{
	struct perf_event_attr_map_entry entry = { .link_id = link_id(leader) };
	struct bpf_map_info diff = {};
	__u32 size = sizeof(diff);

	if (!entry.link_id || bpf_map_get_info_by_fd(leader->fds.diff_fd, &diff, &size))
		return false;

	entry.diff_map_id = diff.id;
	return !bpf_map_update_elem(attr_map_fd, key, &entry, BPF_ANY);
}

static bool publish(const struct leader *leaders, int count)
{
	bperf_leader_prune(attr_map_fd, attr_map.key_size);
	for (int i = 0; i < count; i++) {
		if (publish_one(&leaders[i], key_of(leaders, count, i)))
			continue;

		/* Part of a group would only take up room. */
		while (i--)
			bpf_map_delete_elem(attr_map_fd, key_of(leaders, count, i));
		return false;
	}
	return true;
}

/* A glob of tracepoints can have hundreds to say this of. */
static void say_private(const struct leader *leaders, int count, const char *why)
{
	static int said;

	if (++said <= MAX_NOTICES)
		notice("cannot share %s: %s; counting privately",
		       count > 1 ? leaders->event->group->text : leaders->event->name, why);
	else if (said == MAX_NOTICES + 1)
		notice("there are more events that cannot be shared");
}

static struct error *private_leaders(struct leader *leaders, int count, const char *why)
{
	struct error *err = new_leaders(leaders, count, false);

	if (!err)
		say_private(leaders, count, why);
	return err;
}

struct error *get_leaders(struct leader *leaders, int count, const char *attr_map_path)
{
	struct error *err;
	bool shared;

	if (!has_read_value())
		return private_leaders(leaders, count,
				       "the kernel lacks bpf_perf_event_read_value()");
	if (!may_list_objects())
		return private_leaders(leaders, count, "that takes CAP_SYS_ADMIN");
	err = open_attr_map(attr_map_path);
	if (attr_map_fd < 0)
		return err ?: private_leaders(leaders, count, attr_map.why);

	for (int i = 0; i < count; i++) {
		if (!make_key(leaders[i].variant->attr))
			return private_leaders(leaders, count,
					       "it has terms that the kernel lacks");
	}
	if (!bperf_attr_map_lock(&attr_map))
		return private_leaders(leaders, count, attr_map.why);

	shared = join(leaders, count);
	if (!shared) {
		err = new_leaders(leaders, count, true);
		shared = !err && publish(leaders, count);
	}
	unlock_leaders();

	for (int i = 0; i < count; i++)
		leaders[i].shared = shared;
	if (!err && !shared)
		say_private(leaders, count, "the attr map is full, or frozen");
	return err;
}

void lock_leaders(void)
{
	if (attr_map_fd >= 0)
		bperf_attr_map_lock(&attr_map);
}

void unlock_leaders(void)
{
	bperf_attr_map_unlock(&attr_map);
}
