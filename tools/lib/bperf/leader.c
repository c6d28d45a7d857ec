// SPDX-License-Identifier: GPL-2.0
/* The leaders that an attr map lists.  See leader.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <perf/bpf_perf.h>

#include "key.h"
#include "leader.h"

/* The kernel's limit for one program. */
#define MAX_USED_MAPS	64

/* Returns the link's program, if that is attached as a leader is; or -1. */
static int open_program(int link_fd)
{
	struct bpf_link_info link = {};
	char name[64] = "";
	__u32 size = sizeof(link);

	/* The rest of the structure means other things to other links. */
	if (bpf_obj_get_info_by_fd(link_fd, &link, &size) ||
	    link.type != BPF_LINK_TYPE_RAW_TRACEPOINT)
		return -1;

	link.raw_tracepoint.tp_name = (unsigned long)name;
	link.raw_tracepoint.tp_name_len = sizeof(name);
	if (bpf_obj_get_info_by_fd(link_fd, &link, &size) || strcmp(name, "sched_switch"))
		return -1;

	return bpf_prog_get_fd_by_id(link.prog_id);
}

/* Open the map of a leader program that has this @name or, if that is NULL, @id. */
static int open_used_map(int prog_fd, const char *name, __u32 id, struct bpf_map_info *map)
{
	__u32 ids[MAX_USED_MAPS], size = sizeof(struct bpf_prog_info);
	struct bpf_prog_info prog;

	memset(&prog, 0, sizeof(prog));
	prog.nr_map_ids = MAX_USED_MAPS;
	prog.map_ids = (unsigned long)ids;
	if (bpf_obj_get_info_by_fd(prog_fd, &prog, &size) || strcmp(prog.name, "on_switch"))
		return -1;

	for (__u32 i = 0; i < prog.nr_map_ids && i < MAX_USED_MAPS; i++) {
		int fd = bpf_map_get_fd_by_id(ids[i]);

		if (fd < 0)
			continue;

		memset(map, 0, sizeof(*map));
		size = sizeof(*map);
		if (!bpf_obj_get_info_by_fd(fd, map, &size) &&
		    (name ? !strcmp(map->name, name) : map->id == id))
			return fd;
		close(fd);
	}
	return -1;
}

int bperf_leader_open_map(const struct bperf_leader *leader, const char *name)
{
	struct bpf_map_info map;

	return open_used_map(leader->prog_fd, name, 0, &map);
}

static bool open_entry(int attr_map_fd, const void *key, struct bperf_leader *leader)
{
	struct perf_event_attr_map_entry entry;
	struct bpf_map_info diff;

	*leader = (struct bperf_leader){ -1, -1, -1 };
	if (bpf_map_lookup_elem(attr_map_fd, key, &entry))
		return false;

	/* The entry outlives its leader, and by now the ids can be those of others. */
	leader->link_fd = bpf_link_get_fd_by_id(entry.link_id);
	if (leader->link_fd >= 0)
		leader->prog_fd = open_program(leader->link_fd);
	if (leader->prog_fd >= 0)
		leader->diff_fd = open_used_map(leader->prog_fd, NULL, entry.diff_map_id, &diff);
	if (leader->diff_fd >= 0 && diff.type == BPF_MAP_TYPE_PERCPU_ARRAY &&
	    diff.value_size == sizeof(struct bpf_perf_event_value))
		return true;

	bperf_leader_close(leader);
	return false;
}

bool bperf_leader_find(int attr_map_fd, const void *key, struct bperf_leader *leader)
{
	const struct perf_event_attr *attr = key;
	union bperf_key wanted, other;

	if (open_entry(attr_map_fd, key, leader))
		return true;
	if (!bperf_key_size_is_valid(attr->size))
		return false;

	memset(&wanted, 0, sizeof(wanted));
	memset(&other, 0, sizeof(other));
	memcpy(&wanted, key, attr->size);
	for (void *last = NULL; !bpf_map_get_next_key(attr_map_fd, last, &other); last = &other) {
		if (bperf_key_same_event(&wanted, &other) &&
		    open_entry(attr_map_fd, &other, leader))
			return true;
	}
	return false;
}

void bperf_leader_prune(int attr_map_fd, unsigned int key_size)
{
	char *key = calloc(2, key_size);
	bool more = key && !bpf_map_get_next_key(attr_map_fd, NULL, key);

	while (more) {
		struct perf_event_attr_map_entry entry;
		char *next = key + key_size;

		more = !bpf_map_get_next_key(attr_map_fd, key, next);
		if (!bpf_map_lookup_elem(attr_map_fd, key, &entry)) {
			int fd = bpf_link_get_fd_by_id(entry.link_id);

			/* Any other error, such as EPERM, says nothing of the leader. */
			if (fd >= 0)
				close(fd);
			else if (errno == ENOENT)
				bpf_map_delete_elem(attr_map_fd, key);
		}
		memcpy(key, next, key_size);
	}
	free(key);
}

/* Time passes between any two reads of a live event. */
static bool has_advanced(const struct bperf_leader *leader, int cpu)
{
	int nr_cpus = libbpf_num_possible_cpus(), zero = 0;
	struct bpf_perf_event_value *diffs = cpu < nr_cpus ? calloc(nr_cpus, sizeof(*diffs)) : NULL;
	bool advanced = diffs && !bpf_map_lookup_elem(leader->diff_fd, &zero, diffs) &&
			diffs[cpu].enabled;

	free(diffs);
	return advanced;
}

bool bperf_leader_counts_on(const struct bperf_leader *leader, int cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	/* The CPU may have had no context switch since the leader started. */
	return has_advanced(leader, cpu) ||
	       (!bpf_prog_test_run_opts(leader->prog_fd, &opts) && has_advanced(leader, cpu));
}

void bperf_leader_close(struct bperf_leader *leader)
{
	if (leader->link_fd >= 0)
		close(leader->link_fd);
	if (leader->prog_fd >= 0)
		close(leader->prog_fd);
	if (leader->diff_fd >= 0)
		close(leader->diff_fd);
	*leader = (struct bperf_leader){ -1, -1, -1 };
}
