// SPDX-License-Identifier: GPL-2.0
/* Getting a leader for an event.  See sharing.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bperf/attr_map.h>
#include <bpf/bpf.h>
#include <perf/bpf_perf.h>

#include "lib/counters.h"
#include "lib/files.h"
#include "lib/leader.skel.h"
#include "lib/programs.h"
#include "lib/sharing.h"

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
 * The perf that goes with this kernel has keys of this size, and fails if it finds a
 * map with others.  Given too large a size, the kernel writes back its own.
 */
static unsigned int kernel_attr_size(void)
{
	struct perf_event_attr attr = { .size = ~0U };

	syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	return errno == E2BIG ? attr.size : sizeof(attr);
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
		.key_size = kernel_attr_size(), .warn = passing_over,
	};
	attr_map_fd = bperf_attr_map_open(&attr_map);
	if (attr_map_fd < 0 && path)
		return failure("%s\nGive --attr-map an unused path on a bpffs, as root.",
			       attr_map.why);
	return NULL;
}

/* The bytes that perf stat has for the event, or NULL if they do not fit a key. */
static void *make_key(struct perf_event_attr attr)
{
	char *key = xalloc(1, MAX(sizeof(attr), attr_map.key_size));

	attr.size = attr_map.key_size;
	/* perf makes every tracepoint ready for sampling. */
	if (attr.type == PERF_TYPE_TRACEPOINT) {
		attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
				   PERF_SAMPLE_PERIOD;
		attr.sample_period = 1;
	}
	memcpy(key, &attr, sizeof(attr));

	for (size_t i = attr_map.key_size; i < sizeof(attr); i++) {
		if (key[i])
			return NULL;
	}
	return key;
}

static struct error *store_events(int map_fd, const struct event *event,
				  const struct variant *variant)
{
	struct perf_event_attr attr = variant->attr;
	struct error *err = NULL;

	attr.pinned |= !has_read_value();
	for (int cpu = 0; cpu < possible_cpus() && !err; cpu++) {
		int fd = -1;

		if (cpu_is_in(variant->cpus, cpu))
			err = open_on_cpu(event, attr, cpu, &fd);
		if (fd < 0)
			continue;
		if (bpf_map_update_elem(map_fd, &cpu, &fd, BPF_ANY))
			err = failure("BPF cannot read %s: %s\nLeave it out.", event->name,
				      strerror(errno));
		/* The map keeps it, until the last session has gone. */
		close(fd);
	}
	return err;
}

static struct error *new_leader(struct leader *leader, const struct event *event,
				const struct variant *variant)
{
	struct leader_bpf *skel = leader_bpf__open();
	struct error *err;

	if (!skel)
		return load_error(-errno);

	skel->rodata->has_read_value = has_read_value();
	bpf_map__set_max_entries(skel->maps.events, possible_cpus());
	err = load_error(leader_bpf__load(skel)) ?:
	      store_events(bpf_map__fd(skel->maps.events), event, variant) ?:
	      load_error(leader_bpf__attach(skel));
	if (err) {
		leader_bpf__destroy(skel);
		return err;
	}

	*leader = (struct leader){
		.fds.link_fd = bpf_link__fd(skel->links.on_switch),
		.fds.prog_fd = bpf_program__fd(skel->progs.on_switch),
		.fds.diff_fd = bpf_map__fd(skel->maps.diff_readings),
		.events_fd = bpf_map__fd(skel->maps.events),
		.prev_fd = bpf_map__fd(skel->maps.prev_readings),
	};
	return NULL;
}

static void close_leader(struct leader *leader)
{
	bperf_leader_close(&leader->fds);
	close(leader->events_fd);
	close(leader->prev_fd);
}

static bool lacks_a_cpu(const struct leader *leader, const struct variant *variant)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (cpu_is_in(variant->cpus, cpu) && cpu_is_online(cpu) &&
		    !bperf_leader_counts_on(&leader->fds, cpu))
			return true;
	}
	return false;
}

/* This and publish() need the attr map to be locked. */
static bool join(struct leader *leader, const void *key, const struct variant *variant)
{
	if (!bperf_leader_find(attr_map_fd, key, &leader->fds))
		return false;

	leader->events_fd = bperf_leader_open_map(&leader->fds, "events");
	leader->prev_fd = bperf_leader_open_map(&leader->fds, "prev_readings");
	if (leader->events_fd >= 0 && leader->prev_fd >= 0 && !lacks_a_cpu(leader, variant))
		return true;

	/* A new one takes its place, and it lives on for the sessions that have it. */
	close_leader(leader);
	return false;
}

static bool publish(const struct leader *leader, const void *key)
{
	struct bpf_link_info link = {};
	struct bpf_map_info diff = {};
	__u32 link_size = sizeof(link), diff_size = sizeof(diff);
	struct perf_event_attr_map_entry entry;

	if (bpf_link_get_info_by_fd(leader->fds.link_fd, &link, &link_size) ||
	    bpf_map_get_info_by_fd(leader->fds.diff_fd, &diff, &diff_size))
		return false;

	entry = (struct perf_event_attr_map_entry){ .link_id = link.id, .diff_map_id = diff.id };
	bperf_leader_prune(attr_map_fd, attr_map.key_size);
	return !bpf_map_update_elem(attr_map_fd, key, &entry, BPF_ANY);
}

static void say_private(const struct event *event, const char *why)
{
	notice("cannot share %s: %s; counting privately", event->name, why);
}

static struct error *private_leader(struct leader *leader, const struct event *event,
				    const struct variant *variant, const char *why)
{
	struct error *err = new_leader(leader, event, variant);

	if (!err)
		say_private(event, why);
	return err;
}

struct error *get_leader(struct leader *leader, const struct event *event,
			 const struct variant *variant, const char *attr_map_path)
{
	struct error *err;
	void *key;

	if (!has_read_value())
		return private_leader(leader, event, variant,
				      "the kernel lacks bpf_perf_event_read_value()");
	err = open_attr_map(attr_map_path);
	if (attr_map_fd < 0)
		return err ?: private_leader(leader, event, variant, attr_map.why);

	key = make_key(variant->attr);
	if (!key)
		return private_leader(leader, event, variant, "it has terms that the kernel lacks");
	if (!bperf_attr_map_lock(&attr_map, attr_map_fd))
		return private_leader(leader, event, variant, attr_map.why);

	leader->shared = join(leader, key, variant);
	if (!leader->shared) {
		err = new_leader(leader, event, variant);
		leader->shared = !err && publish(leader, key);
	}
	flock(attr_map_fd, LOCK_UN);

	if (!err && !leader->shared)
		say_private(event, "the attr map is full, or frozen");
	return err;
}

struct error *go_private(struct leader *leader, const struct event *event,
			 const struct variant *variant, const char *why)
{
	close_leader(leader);
	return private_leader(leader, event, variant, why);
}
