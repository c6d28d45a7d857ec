// SPDX-License-Identifier: GPL-2.0
/* Making a ledger, or joining another session's.  See ledgers.h. */
#include <errno.h>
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
		    !strcmp(map.name, "ledger_state") &&
		    map.value_size == sizeof(struct ledger_state))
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
	int fds[NR_LINKS + 3], count = 0;
	bool whole = true;

	for (int i = 0; i < NR_LINKS; i++) {
		ledger->links[i] = state->link_ids[i] ? bpf_link_get_fd_by_id(state->link_ids[i]) :
							-1;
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
		ledger->follows_tasks[i - FORK_LINK] = program_of(ledger->links[i]);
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

		joined = fd >= 0 && !bpf_map_lookup_elem(fd, &zero, &state) && state.ready &&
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

static struct bpf_program *program_for(const struct ledger_bpf *skel, enum ledger_link link)
{
	struct bpf_program *programs[NR_LINKS] = {
		skel->progs.ledger_switch, skel->progs.ledger_fork, skel->progs.ledger_exec,
		skel->progs.ledger_exit, skel->progs.ledger_mkdir, skel->progs.ledger_release,
		skel->progs.ledger_move, skel->progs.ledger_moved, skel->progs.ledger_hotplug,
	};

	return programs[link];
}

static bool needs_link(const struct ledger_kind *kind, enum ledger_link link)
{
	static int has_cgroups = -1;

	if (link == HOTPLUG_LINK || !kind->by_task)
		return link == HOTPLUG_LINK;

	if (has_cgroups < 0)
		has_cgroups = kernel_has_type("btf_trace_cgroup_mkdir", BTF_KIND_TYPEDEF);
	return link < MKDIR_LINK || has_cgroups;
}

static void attach(const struct ledger_bpf *skel, struct ledger_state *state)
{
	for (int i = 0; i < NR_LINKS; i++) {
		struct bpf_link *link;

		if (!needs_link(&state->kind, i))
			continue;

		/* Only a kernel with CONFIG_CGROUP_PERF has the function for that one. */
		link = bpf_program__attach(program_for(skel, i));
		check_load(link || i == MOVED_LINK ? 0 : -errno);
		state->link_ids[i] = link ? link_info(bpf_link__fd(link)).id : 0;
	}
	__atomic_store_n(&state->ready, true, __ATOMIC_RELEASE);
}

static struct ledger make(const struct leader *leader, struct ledger_kind kind, const bool *wanted,
			  bool many)
{
	__u32 log_size = kind.by_task ? LOG_SIZE / (many ? SHRINK : 1) : 1;
	struct ledger_bpf *skel = ledger_bpf__open();
	struct ledger ledger = {};
	int log;

	check_load(skel ? 0 : -errno);
	skel->rodata->kind = kind;
	skel->rodata->log_size = log_size;
	bpf_map__set_max_entries(skel->maps.ledger_log, log_size);
	bpf_map__set_max_entries(skel->maps.accounts, kind.by_task ? room_for_accounts(many) : 1);
	for (int i = 0; i < NR_LINKS; i++)
		bpf_program__set_autoload(program_for(skel, i), needs_link(&kind, i));
	load(skel, leader, wanted);

	log = bpf_map__fd(skel->maps.ledger_log);
	ledger.log = map_memory(log, log_size * sizeof(*ledger.log), PROT_READ);
	ledger.accounts = bpf_map__fd(skel->maps.accounts);
	ledger.flush = bpf_program__fd(skel->progs.ledger_flush);
	ledger.cpus = bpf_map__fd(skel->maps.ledger_cpus);
	for (int i = FORK_LINK; i <= EXIT_LINK; i++)
		ledger.follows_tasks[i - FORK_LINK] = bpf_program__fd(program_for(skel, i));
	ledger.follows_cgroups[0] = bpf_program__fd(skel->progs.ledger_mkdir);

	ledger.state = map_memory(bpf_map__fd(skel->maps.ledger_state), sizeof(*ledger.state),
				  PROT_READ | PROT_WRITE);
	*ledger.state = (struct ledger_state){
		.kind = kind, .log_size = log_size, .log_id = id_of_map(log),
		.accounts_id = id_of_map(ledger.accounts),
		.flush_id = program_info(ledger.flush, NULL).id,
	};
	attach(skel, ledger.state);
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
	int error;

	/* Linux 7.3 skips a run that interrupts another session's, which ends soon after. */
	do {
		error = bpf_prog_test_run_opts(ledger->flush, &test);
	} while (!error && test.retval == FLUSH_SKIPPED);

	if (error && error != -ENXIO)
		die(failure("cannot read the counters of CPU %d: %s", cpu, strerror(-error)));
	return error ?: test.retval == EVENT_COUNTS;
}
