// SPDX-License-Identifier: GPL-2.0
/* One session's reading of a ledger.  See accounts.h. */
#include <errno.h>
#include <sched.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf.h>

#include "stat/accounts.h"
#include "stat/options.h"

#define PID_LIMIT	(4 * 1024 * 1024)
#define BATCH		1024

/* Long enough for many turns on the counters, so that a task's share can be scaled by itself. */
#define LONG_SHARE_NS	100000000

/* How far an account has been read. */
struct mark {
	__u64 serial;
	struct share taken;
	__u32 copies;
	bool wanted, ended;
	struct mark *next_ended;
};

static bool is_followed(const struct reader *reader, int pid)
{
	return !reader->followed || (pid > 0 && pid < PID_LIMIT &&
				     reader->followed[pid / 64] >> pid % 64 & 1);
}

static void set_followed(struct reader *reader, int pid, bool followed)
{
	if (reader->followed && pid > 0 && pid < PID_LIMIT && is_followed(reader, pid) != followed)
		reader->followed[pid / 64] ^= 1ULL << pid % 64;
}

/* A process's id can be used again, so whether a task is wanted is settled when it is first met. */
static struct mark *mark_of(struct reader *reader, const struct account *account)
{
	struct mark **found = tfind(&account->serial, &reader->marks, compare_u64), *mark;

	if (found)
		return *found;

	mark = xalloc(1, sizeof(*mark));
	mark->serial = account->serial;
	mark->wanted = is_followed(reader, account->pid);
	allocated(tsearch(mark, &reader->marks, compare_u64));
	return mark;
}

static void name_row(struct stat_row *row, const char *comm)
{
	snprintf(row->comm, sizeof(row->comm), "%.15s", row->key.pid ? comm : "swapper");
}

static void charge_row(struct reader *reader, int cgroup, const struct account *account,
		       const struct share *news)
{
	bool by_thread = stat_options.split == SPLIT_THREAD;
	struct stat_row_key key = {
		.cgroup = cgroup, .cpu = stat_options.per_cpu ? (int)account->cpu : ANY,
		.pid = STAT_NO_PID, .tid = STAT_NO_PID,
	};
	struct stat_row *row;

	if (stat_options.split && account->pid != STAT_NO_PID && account->tid != STAT_NO_PID) {
		key.pid = account->pid;
		key.tid = by_thread ? account->tid : account->pid;
		key.start_time = by_thread ? account->start_time : account->process_start_time;
	}

	row = row_of(reader->rows, key);
	add_share(&row->sums[reader->event], news, news->enabled >= LONG_SHARE_NS);
	if (key.tid == account->tid || !*row->comm)
		name_row(row, key.tid == account->tid ? account->comm : account->process_comm);
}

static void take(struct reader *reader, struct mark *mark, const struct account *account)
{
	struct share news = share_since(&mark->taken, &account->total);

	mark->taken = account->total;
	mark->copies = account->copies;
	if (!reader->counting || !mark->wanted || !(news.count | news.enabled | news.absent))
		return;

	if (!reader->cgroups->count)
		charge_row(reader, 0, account, &news);
	for (const struct cgroup_node *node = node_of_cgroup(reader->cgroups, account->cgroup);
	     node; node = node->parent) {
		if (node->index >= 0)
			charge_row(reader, node->index, account, &news);
	}
}

static void take_copy(struct reader *reader, const struct account *account, enum record_type type)
{
	struct mark *mark = mark_of(reader, account);

	take(reader, mark, account);
	mark->copies++;

	/* As with perf, the command counts from its exec on. */
	if (type == RECORD_EXEC && reader->command && account->pid == reader->command) {
		set_followed(reader, account->pid, true);
		mark->wanted = true;
		reader->command = 0;
	}
	if (type == RECORD_END && !mark->ended) {
		mark->ended = true;
		mark->next_ended = reader->ended;
		reader->ended = mark;
	}
}

static void take_record(struct reader *reader, const struct ledger_record *record)
{
	switch (record->type) {
	case RECORD_FORK:
		set_followed(reader, record->fork.child, is_followed(reader, record->fork.parent));
		break;
	case RECORD_NEW_CGROUP:
		note_new_cgroup(reader->cgroups, record->cgroup.id, record->cgroup.parent,
				record->cgroup.name);
		break;
	case RECORD_CGROUP_GONE:
		note_cgroup_gone(reader->cgroups, record->cgroup.id);
		break;
	default:
		take_copy(reader, &record->account, record->type);
	}
}

static __u64 end_of_log(const struct reader *reader)
{
	return __atomic_load_n(&reader->ledger->state->log_end, __ATOMIC_ACQUIRE);
}

static void skip_lost_records(struct reader *reader)
{
	__u32 size = reader->ledger->state->log_size;

	/* The oldest that are left would be overwritten before they were read. */
	reader->position = end_of_log(reader) - size + size / 16;
	reader->overrun = true;
	reader->cgroups->stale = true;

	/* The command's exec may have been among them. */
	set_followed(reader, reader->command, true);
}

static void take_records(struct reader *reader)
{
	__u32 size = reader->ledger->state->log_size;
	__u64 end = end_of_log(reader);

	while (reader->position < end) {
		const struct ledger_record *place =
			&reader->ledger->log[(reader->position + 1) % size];
		bool written = __atomic_load_n(&place->number, __ATOMIC_ACQUIRE) > reader->position;
		struct ledger_record record = *place;

		/* A writer that has come round again may have been at it during the copy. */
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (end_of_log(reader) - reader->position > size) {
			skip_lost_records(reader);
		} else if (written) {
			take_record(reader, &record);
			reader->position++;
		} else {
			sched_yield();
		}
	}
}

static void forget_ended(struct reader *reader)
{
	while (reader->ended) {
		struct mark *mark = reader->ended;

		reader->ended = mark->next_ended;
		tdelete(mark, &reader->marks, compare_u64);
		free(mark);
	}
}

void read_log(struct reader *reader)
{
	take_records(reader);
	forget_ended(reader);
}

static struct account *copy_accounts(const struct ledger *ledger, size_t *count)
{
	struct account *accounts = NULL;
	__u64 keys[BATCH], next;
	int error = 0;

	for (*count = 0; !error;) {
		__u32 more = BATCH;

		accounts = allocated(reallocarray(accounts, *count + BATCH, sizeof(*accounts)));
		error = bpf_map_lookup_batch(ledger->accounts, *count ? &next : NULL, &next, keys,
					     accounts + *count, &more, NULL);
		if (error && error != -ENOENT)
			die(failure("cannot read the counts: %s", strerror(-error)));
		*count += more;
	}
	return accounts;
}

static int by_tid(const void *left, const void *right)
{
	const struct account *a = left, *b = right;

	return (a->tid > b->tid) - (a->tid < b->tid);
}

/* A process has the name of its first thread, which may have changed it, and not run since. */
static void name_processes(struct stat_rows *rows, struct account *accounts, size_t count)
{
	qsort(accounts, count, sizeof(*accounts), by_tid);
	for (int i = 0; i < rows->count; i++) {
		struct stat_row *row = rows->rows[i];
		const struct account *first = bsearch(&(struct account){ .tid = row->key.pid },
						      accounts, count, sizeof(*accounts), by_tid);

		if (first && first->start_time == row->key.start_time)
			name_row(row, first->comm);
	}
}

/* The log comes second, so that it has whatever has happened to an account before its copy. */
void read_accounts(struct reader *reader)
{
	size_t count;
	struct account *accounts = copy_accounts(reader->ledger, &count);

	take_records(reader);
	for (const struct account *account = accounts; account < accounts + count; account++) {
		struct mark *mark = mark_of(reader, account);

		if (!mark->ended && account->copies >= mark->copies)
			take(reader, mark, account);
	}
	if (stat_options.split == SPLIT_PROCESS)
		name_processes(reader->rows, accounts, count);
	forget_ended(reader);
	free(accounts);
}

void watch_log(struct reader *reader)
{
	reader->position = end_of_log(reader);
}

void start_reading(struct reader *reader, pid_t command)
{
	const struct scope *scope = &options.scope;

	if (!scope->all_tasks)
		reader->followed = xalloc(PID_LIMIT / 64, sizeof(*reader->followed));
	for (int i = 0; i < scope->nr_pids; i++)
		set_followed(reader, scope->pids[i], true);
	if (!scope->all_tasks && !scope->nr_pids)
		reader->command = command;

	read_accounts(reader);
	reader->counting = true;
}
