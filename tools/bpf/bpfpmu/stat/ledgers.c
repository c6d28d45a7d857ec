// SPDX-License-Identifier: GPL-2.0
/* Making a ledger, or joining another session's.  See ledgers.h. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "cli/messages.h"
#include "lib/btf.h"
#include "lib/files.h"
#include "lib/programs.h"
#include "lib/session.h"
#include "stat/ledgers.h"

#include "stat/ledger.skel.h"

#define LOG_SIZE	65536
#define LEAST_ACCOUNTS	65536
#define MAX_USED_MAPS	16

/* A glob of tracepoints can have hundreds of ledgers. */
#define SHRINK		16

/* The places in link_ids.  The others follow. */
enum { FORK_LINK, EXEC_LINK, EXIT_LINK, MKDIR_LINK };

static __u32 id_of_map(int fd)
{
	struct bpf_map_info info = {};
	__u32 size = sizeof(info);

	check_load(bpf_map_get_info_by_fd(fd, &info, &size));
	return info.id;
}

static struct bpf_link_info link_info(int fd)
{
	struct bpf_link_info info;
	__u32 size = sizeof(info);

	memset(&info, 0, sizeof(info));
	check_load(bpf_link_get_info_by_fd(fd, &info, &size));
	return info;
}

/* @map_ids can be NULL. */
static struct bpf_prog_info program_info(int fd, __u32 map_ids[MAX_USED_MAPS])
{
	struct bpf_prog_info info;
	__u32 size = sizeof(info);

	memset(&info, 0, sizeof(info));
	info.nr_map_ids = map_ids ? MAX_USED_MAPS : 0;
	info.map_ids = (unsigned long)map_ids;
	check_load(bpf_prog_get_info_by_fd(fd, &info, &size));
	return info;
}

static void *map_memory(int fd, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, 0);

	check_load(memory == MAP_FAILED ? -errno : 0);
	return memory;
}

/* It goes by the program, as a user without privileges can make a map of any name. */
static int open_state(int prog)
{
	__u32 ids[MAX_USED_MAPS];
	struct bpf_prog_info info = program_info(prog, ids);

	if (info.type != BPF_PROG_TYPE_TRACING || strcmp(info.name, "ledger_switch"))
		return -1;

	for (__u32 i = 0; i < MIN(info.nr_map_ids, MAX_USED_MAPS); i++) {
		int fd = bpf_map_get_fd_by_id(ids[i]);
		struct bpf_map_info map = {};
		__u32 size = sizeof(map);

		if (fd >= 0 && !bpf_map_get_info_by_fd(fd, &map, &size) &&
		    !strcmp(map.name, "ledger_state") && map.value_size == sizeof(struct ledger_state))
			return fd;
		close(fd);
	}
	return -1;
}

static int program_of(int link)
{
	return link < 0 ? -1 : bpf_prog_get_fd_by_id(link_info(link).prog_id);
}

/* Its last session can be leaving just now, and then some of it has gone. */
static bool hold(struct ledger *ledger, const struct ledger_state *state, int state_fd)
{
	int fds[MAX_LEDGER_LINKS + 3], count = 0;
	bool whole = true;

	for (__u32 i = 0; i < state->nr_links; i++) {
		ledger->links[i] = state->link_ids[i] ? bpf_link_get_fd_by_id(state->link_ids[i]) : -1;
		if (state->link_ids[i])
			fds[count++] = ledger->links[i];
	}
	fds[count++] = bpf_map_get_fd_by_id(state->accounts_id);
	fds[count++] = bpf_prog_get_fd_by_id(state->flush_id);
	fds[count++] = bpf_map_get_fd_by_id(state->log_id);
	for (int i = 0; i < count; i++)
		whole &= fds[i] >= 0;
	while (!whole && count)
		close(fds[--count]);
	if (!whole)
		return false;

	ledger->accounts = fds[count - 3];
	ledger->flush = fds[count - 2];
	ledger->log = map_memory(fds[count - 1], state->log_size * sizeof(*ledger->log), PROT_READ);
	ledger->state = map_memory(state_fd, sizeof(*state), PROT_READ);
	for (int i = FORK_LINK; i <= EXIT_LINK; i++)
		ledger->follows_tasks[i] = program_of(ledger->links[i]);
	ledger->follows_cgroups[0] = program_of(ledger->links[MKDIR_LINK]);
	return true;
}

static bool join(struct ledger *ledger, const struct ledger_kind *kind)
{
	struct ledger_state state;
	bool joined = false;
	int zero = 0;

	for (__u32 id = 0; !joined && !bpf_prog_get_next_id(id, &id);) {
		int prog = bpf_prog_get_fd_by_id(id), fd = prog < 0 ? -1 : open_state(prog);

		joined = fd >= 0 && !bpf_map_lookup_elem(fd, &zero, &state) && state.nr_links &&
			 !memcmp(&state.kind, kind, sizeof(*kind)) && hold(ledger, &state, fd);
		close(fd);
		close(prog);
	}
	return joined;
}

/* To read the table takes a time that goes by its room. */
static __u32 room_for_accounts(bool many)
{
	char *load = read_line("/proc/loadavg"), *slash = load ? strchr(load, '/') : NULL;
	__u32 threads = slash ? atoi(slash + 1) : 0;

	free(load);
	return MAX(LEAST_ACCOUNTS / (many ? SHRINK : 1), 4 * threads);
}

static bool has_tracepoint(const char *name)
{
	char type[64];

	snprintf(type, sizeof(type), "btf_trace_%s", name);
	return kernel_has_type(type, BTF_KIND_TYPEDEF);
}

/* On a v1 hierarchy, perf's controller does not hear of a move in v2. */
static bool perf_follows_v2(void)
{
	char perf[PATH_MAX], v2[PATH_MAX];

	return cgroupfs_find_mountpoint(perf, sizeof(perf), "perf_event") ||
	       (!cgroupfs_find_mountpoint(v2, sizeof(v2), "cgroup2") && !strcmp(perf, v2));
}

static void load(struct ledger_bpf *skel, const struct leader *leader, const bool *wanted)
{
	struct ledger_cpu *cpus = xalloc(possible_cpus(), sizeof(*cpus));
	int zero = 0;

	check_load(bpf_map__reuse_fd(skel->maps.events, leader->events_fd));
	if (leader->prev_fd >= 0)
		check_load(bpf_map__reuse_fd(skel->maps.prev_readings, leader->prev_fd));
	forbid_preemption(skel->obj);
	/* It is never preempted, and is paid for at each context switch. */
	bpf_program__set_flags(skel->progs.ledger_switch, 0);
	check_load(ledger_bpf__load(skel));

	for (int cpu = 0; cpu < possible_cpus(); cpu++)
		cpus[cpu].wanted = wanted[cpu];
	check_load(bpf_map_update_elem(bpf_map__fd(skel->maps.ledger_cpus), &zero, cpus, BPF_ANY));
	free(cpus);
}

static struct ledger make(const struct leader *leader, struct ledger_kind kind, const bool *wanted,
			  bool many)
{
	static int has_cgroups = -1;
	struct ledger_bpf *skel = ledger_bpf__open();
	__u32 log_size = kind.by_task ? LOG_SIZE / (many ? SHRINK : 1) : 1;
	struct ledger_state *state;
	struct ledger ledger;

	check_load(skel ? 0 : -errno);
	if (has_cgroups < 0 && kind.by_task)
		has_cgroups = has_tracepoint("cgroup_mkdir");

	/* An account must not be opened before its end can be seen. */
	struct { struct bpf_program *prog; bool wanted; int place; } parts[] = {
		{ skel->progs.ledger_switch, kind.by_task, MKDIR_LINK + 1 },
		{ skel->progs.ledger_fork, kind.by_task, FORK_LINK },
		{ skel->progs.ledger_exec, kind.by_task, EXEC_LINK },
		{ skel->progs.ledger_exit, kind.by_task, EXIT_LINK },
		{ skel->progs.ledger_mkdir, kind.by_task && has_cgroups, MKDIR_LINK },
		{ skel->progs.ledger_release, kind.by_task && has_cgroups, MKDIR_LINK + 2 },
		{ skel->progs.ledger_move, kind.by_task && has_cgroups, MKDIR_LINK + 3 },
		{ skel->progs.ledger_moved, kind.by_task && has_cgroups, MKDIR_LINK + 4 },
		{ skel->progs.ledger_hotplug, true, MKDIR_LINK + 5 },
	};

	skel->rodata->kind = kind;
	skel->rodata->log_size = log_size;
	bpf_map__set_max_entries(skel->maps.ledger_log, log_size);
	bpf_map__set_max_entries(skel->maps.accounts, kind.by_task ? room_for_accounts(many) : 1);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		bpf_program__set_autoload(parts[i].prog, parts[i].wanted);
	load(skel, leader, wanted);

	state = map_memory(bpf_map__fd(skel->maps.ledger_state), sizeof(*state),
			   PROT_READ | PROT_WRITE);
	ledger = (struct ledger){
		.state = state, .accounts = bpf_map__fd(skel->maps.accounts),
		.log = map_memory(bpf_map__fd(skel->maps.ledger_log),
				  log_size * sizeof(*ledger.log), PROT_READ),
		.flush = bpf_program__fd(skel->progs.ledger_flush),
		.cpus = bpf_map__fd(skel->maps.ledger_cpus),
		.follows_tasks = {
			bpf_program__fd(skel->progs.ledger_fork),
			bpf_program__fd(skel->progs.ledger_exec),
			bpf_program__fd(skel->progs.ledger_exit),
		},
		.follows_cgroups = { bpf_program__fd(skel->progs.ledger_mkdir) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct bpf_link *link = parts[i].wanted ? bpf_program__attach(parts[i].prog) : NULL;

		if (parts[i].prog == skel->progs.ledger_moved)
			state->sees_running_moves = link && perf_follows_v2();
		else if (parts[i].wanted)
			check_load(link ? 0 : -errno);
		state->link_ids[parts[i].place] = link ? link_info(bpf_link__fd(link)).id : 0;
	}

	state->kind = kind;
	state->log_size = log_size;
	state->log_id = id_of_map(bpf_map__fd(skel->maps.ledger_log));
	state->accounts_id = id_of_map(ledger.accounts);
	state->flush_id = program_info(ledger.flush, NULL).id;
	__atomic_store_n(&state->nr_links, ARRAY_SIZE(parts), __ATOMIC_RELEASE);
	return ledger;
}

struct ledger open_ledger(const struct leader *leader, struct ledger_kind kind, const bool *wanted,
			  bool many)
{
	struct ledger ledger = {};
	bool shares = kind.by_task && leader->shared;

	kind.version = LEDGER_VERSION;
	kind.events_id = id_of_map(leader->events_fd);
	kind.pid_namespace = own_pid_namespace();
	kind.has_read_value = has_read_value();
	kind.cpus = EMPTY_HASH;
	for (int cpu = 0; cpu < possible_cpus(); cpu++)
		kind.cpus = hash_byte(kind.cpus, wanted[cpu]);

	if (shares && join(&ledger, &kind))
		return ledger;

	/* Of sessions that start together, only the first is to make one. */
	if (shares)
		lock_leaders();
	if (!shares || !join(&ledger, &kind))
		ledger = make(leader, kind, wanted, many);
	unlock_leaders();
	return ledger;
}

int flush_ledger(const struct ledger *ledger, int cpu, __u64 purpose)
{
	LIBBPF_OPTS(bpf_test_run_opts, test, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu,
		    .ctx_in = &purpose, .ctx_size_in = sizeof(purpose));
	int error = bpf_prog_test_run_opts(ledger->flush, &test);

	if (error && error != -ENXIO)
		die(failure("cannot read the counters of CPU %d: %s", cpu, strerror(-error)));
	return error ?: (int)test.retval;
}
