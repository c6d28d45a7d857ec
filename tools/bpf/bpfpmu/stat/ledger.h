/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ledger: the programs and maps that keep one event's counts by task, for any number of
 * sessions.  A session has no program of its own, so a context switch costs the same for all of
 * them as for one, and one that is killed leaves nothing behind.
 *
 * Each task has an account, whose totals only rise.  A session takes their differences.  Before
 * an account goes, or starts to mean something else, a copy of it is written to a log.  The log
 * also tells of new processes and cgroups, and each session reads it at its own pace.
 *
 * Sessions of other releases read these structures too.  Any change needs a new LEDGER_VERSION.
 */
#ifndef BPFPMU_STAT_LEDGER_H
#define BPFPMU_STAT_LEDGER_H

#include <linux/bpf.h>

#include "lib/hash.h"

#define LEDGER_VERSION		2
#define STAT_COMM_SIZE		16

/* A pid that the namespace cannot see. */
#define STAT_NO_PID		(-1)

/* In the order of their attaching: an account must not be opened before its end can be seen. */
enum ledger_link {
	SWITCH_LINK, FORK_LINK, EXEC_LINK, EXIT_LINK,
	MKDIR_LINK, RELEASE_LINK, MOVE_LINK, MOVED_LINK,
	HOTPLUG_LINK, NR_LINKS
};

/* Sessions share a ledger if they want one of the same kind. */
struct ledger_kind {
	__u32 version;
	__u32 events_id;	/* of the map that has the event */
	__u64 cpus;		/* a hash of those that it is to count on */
	__u32 pid_namespace;	/* its inode, or 0 for the first one */
	__u8 by_task;		/* without it, there is only each CPU's total */
	__u8 by_cpu;		/* an account is of one CPU at a time */
	__u8 has_read_value;
	__u8 unused;
};

/* The only value of the map "ledger_state". */
struct ledger_state {
	__u64 losses;		/* of a task's counts, for lack of an account */
	struct ledger_kind kind;
	__u64 log_end, last_serial;
	__u64 hotplugs;		/* steps that CPUs have taken on their way up or down */
	__u64 rough_moves;	/* between cgroups, of running tasks that were not charged then */

	/* Its maker sets these, and last of all @ready. */
	__u32 log_size, log_id, accounts_id, flush_id;
	__u32 link_ids[NR_LINKS];	/* 0 for one that it lacks */
	__u32 ready;
};

/*
 * @waiting is the part of @enabled in which the event had no counter.  It stays 0
 * unless there is multiplexing, so a copy that races with an update shows none.
 * @absent is further time, on CPUs where the event does not count at all.
 */
struct share {
	__u64 count, enabled, waiting, absent;
};

struct ledger_cpu {
	struct bpf_perf_event_value done;
	struct share total;	/* unless it is by task */
	__u64 cgroup, css_set;	/* of the running task, since @done */
	__u64 absent_since, timed_until;
	__u8 wanted;
	__u8 absent;		/* the event does not count here, so only time is charged */
	__u8 busy;
};

struct account {
	struct share total;
	__u64 serial;
	__u64 start_time, process_start_time;
	__s32 pid, tid;
	char comm[STAT_COMM_SIZE];
	char process_comm[STAT_COMM_SIZE];	/* as it was at first */

	/* A copy runs forwards.  If it has a newer total, it has these as they were for that. */
	__u32 copies;		/* in the log */
	__u32 cpu;		/* with by_cpu */
	__u64 cgroup;
};

enum record_type {
	RECORD_CHANGE,		/* these three have an account */
	RECORD_EXEC,
	RECORD_END,
	RECORD_FORK,
	RECORD_NEW_CGROUP,
	RECORD_CGROUP_GONE,
};

struct ledger_record {
	__u64 number;		/* from 1.  It is written last */
	__u64 type;
	union {
		struct account account;
		struct {
			__s32 parent, child;
		} fork;
		struct {
			__u64 id, parent;
			__u64 name;	/* its hash */
		} cgroup;
	};
};

/* The argument of the program flush(). */
enum { FLUSH_ONLY, FLUSH_FOR_NEW_EVENT };

/* Its result.  The kernel gives the first if it has not run the program. */
enum { FLUSH_SKIPPED, EVENT_COUNTS, EVENT_IS_ABSENT };

#endif /* BPFPMU_STAT_LEDGER_H */
