/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session lasts until the command ends, the processes end, the time is up, or Ctrl-C.
 * A command that still runs then is ended.
 *
 *	session_open(), load and attach the programs, session_follow(), session_start(),
 *	and session_wait() until it gives SESSION_OVER.
 */
#ifndef BPFPMU_LIB_SESSION_H
#define BPFPMU_LIB_SESSION_H

#include <poll.h>

#include <bpf/libbpf.h>

#include "bpf/follow.h"
#include "lib/command.h"
#include "lib/cpus.h"

/* Which tasks to watch, where, and for how long. */
struct scope {
	char **command;			/* or NULL */
	pid_t *pids;
	int nr_pids;
	bool all_tasks;
	struct perf_cpu_map *cpus;	/* NULL for all */
	int interval_ms, timeout_ms;	/* 0 for none */
};

struct session {
	const struct scope *scope;
	long long now;			/* in milliseconds since the start */
	int status;			/* to exit with, once it is over */
	struct command command;

	/* The rest is private. */
	struct pollfd *polled;		/* the signals, and then each of the processes */
	struct bpf_map *followed;
	long long start, next_report, next_drain;
	bool passed_on;
};

enum session_turn {
	SESSION_REPORT,		/* an interval has passed */
	SESSION_DRAIN,
	SESSION_OVER,
};

/*
 * Check the scope, fork the command, and make room for descriptors.  Call it before
 * changing anything that the command would inherit.
 */
__checked struct error *session_open(struct session *session, const struct scope *scope);

/*
 * Tell the programs of bpf/follow.bpf.h which tasks.  They wait for @follow->started.  Both are
 * NULL for a command that follows tasks in another way.
 */
__checked struct error *session_follow(struct session *session, struct follow *follow,
				       struct bpf_map *followed);

/* Start the clock, and the command. */
__checked struct error *session_start(struct session *session);

/* Sleep until something is to be done.  Unless @drain_ms is 0, it is time to drain that often. */
enum session_turn session_wait(struct session *session, int drain_ms);

/* For bpf/pids.bpf.h: the number of this process's PID namespace, or 0 for the first. */
__u32 own_pid_namespace(void);

#endif /* BPFPMU_LIB_SESSION_H */
