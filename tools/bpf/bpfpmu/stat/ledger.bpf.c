// SPDX-License-Identifier: GPL-2.0
/*
 * A ledger's programs.  See ledger.h.
 *
 * They are not attached to the leader, as perf's followers are: a trampoline costs more than a
 * second program on the tracepoint, and takes only some 38 programs.
 *
 * Context: a CPU's state and its running task's account are touched only on that CPU, with
 * preemption off and the state busy.
 */
#include <stdbool.h>

#include "bpf/pids.bpf.h"
#include "bpf/preempt.bpf.h"
#include "stat/ledger.h"

#define TASK_DEAD	0x80
#define MAX_NAME	256

/* Enough reads for a coarse clock to tick. */
#define CLOCK_TRIES	32

char LICENSE[] SEC("license") = "GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
	__u32 subtree_ss_mask;
};

struct cgroup_root {
	int hierarchy_id;
	struct cgroup cgrp;
};

struct signal_struct {
	int nr_threads;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct task_struct {
	unsigned int __state;
	struct task_struct *group_leader;
	struct css_set *cgroups;
	struct signal_struct *signal;
	int on_cpu;
	__u64 start_time;
	int pid;
	char comm[STAT_COMM_SIZE];
};

#pragma clang attribute pop

enum cgroup_subsys_id { perf_event_cgrp_id };

/* These two are the leader's, if there is one. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, int);
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct bpf_perf_event_value);
} prev_readings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct ledger_state);
} ledger_state SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct ledger_cpu);
} ledger_cpus SEC(".maps");

/* By the task's address, as an exec can change its id. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct account);
} accounts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct ledger_record);
} ledger_log SEC(".maps");

SEC(".rodata") struct ledger_kind kind;
SEC(".rodata") __u32 log_size;

static __always_inline void *only_value(void *map)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(map, &zero);
}

/* A reader waits for it, so preemption must stay off until its number is written. */
static __always_inline struct ledger_record *begin_record(enum record_type type, __u64 *number)
{
	struct ledger_state *state = only_value(&ledger_state);
	struct ledger_record *record;
	__u32 index;

	if (!state)
		return NULL;

	*number = __sync_fetch_and_add(&state->log_end, 1) + 1;
	index = *number % log_size;
	record = bpf_map_lookup_elem(&ledger_log, &index);
	if (record)
		record->type = type;
	return record;
}

/* The exchange is the barrier. */
static __always_inline void end_record(struct ledger_record *record, __u64 number)
{
	if (record)
		__sync_lock_test_and_set(&record->number, number);
}

/* Whoever has seen an end in the log must not find that account again. */
static __noinline void log_account(struct account *account, enum record_type type, __u64 task)
{
	__u64 number = 0;
	struct ledger_record *record = begin_record(type, &number);

	if (record)
		record->account = *account;
	if (type == RECORD_END)
		bpf_map_delete_elem(&accounts, &task);
	else
		account->copies++;
	end_record(record, number);
}

/* The id is three checked loads away, and most switches stay in one cgroup. */
static __always_inline void note_cgroup(struct ledger_cpu *cpu, struct task_struct *task,
					bool force)
{
	if (bpf_core_field_exists(task->cgroups) &&
	    (force || cpu->css_set != (__u64)task->cgroups)) {
		cpu->css_set = (__u64)task->cgroups;
		cpu->cgroup = task->cgroups->dfl_cgrp->kn->id;
	}
}

static __always_inline void copy_name(char *to, struct task_struct *task)
{
	const __u64 *from = (const __u64 *)task->comm;

	((__u64 *)to)[0] = from[0];
	((__u64 *)to)[1] = from[1];
}

static __always_inline void identify(struct account *account, struct task_struct *task)
{
	account->pid = visible_id(task->group_leader, kind.pid_namespace);
	account->tid = visible_id(task, kind.pid_namespace);
	copy_name(account->process_comm, task->group_leader);

	/* The CPUs' idle tasks are one. */
	account->start_time = task->pid ? task->start_time : 0;
	account->process_start_time = task->pid ? task->group_leader->start_time : 0;
}

static __noinline struct account *open_account(struct task_struct *task, __u64 cgroup)
{
	struct account account = { .cgroup = cgroup, .cpu = bpf_get_smp_processor_id() };
	struct ledger_state *state = only_value(&ledger_state);
	__u64 key = (__u64)task;

	if (!state)
		return NULL;

	account.serial = __sync_fetch_and_add(&state->last_serial, 1) + 1;
	identify(&account, task);
	bpf_map_update_elem(&accounts, &key, &account, BPF_NOEXIST);
	return bpf_map_lookup_elem(&accounts, &key);
}

/* Without the helper that gives times the event is pinned, and runs if it reads. */
static __always_inline bool read_counter(struct bpf_perf_event_value *value)
{
	if (kind.has_read_value)
		return !bpf_perf_event_read_value(&events, BPF_F_CURRENT_CPU, value,
						  sizeof(*value));

	value->counter = bpf_perf_event_read(&events, BPF_F_CURRENT_CPU);
	value->enabled = bpf_ktime_get_ns();
	value->running = value->enabled;
	return (__s64)value->counter >= 0;
}

static __always_inline void go_absent(struct ledger_cpu *cpu)
{
	cpu->absent = true;
	cpu->absent_since = bpf_ktime_get_ns();
	cpu->timed_until = cpu->absent_since;
}

/*
 * For when the event is not just counting on.  Returns the time for which it was not there.
 * An event does not outlive its CPU's going offline, and a session then opens a new one.
 */
static __noinline __u64 take_absence(struct ledger_cpu *cpu, struct bpf_perf_event_value *now,
				     bool was_read)
{
	__u64 time = bpf_ktime_get_ns(), absence = time - cpu->timed_until;

	/* How long it has been gone is not known, but that it was must show. */
	if (!cpu->absent) {
		absence = !!cpu->done.enabled;
		go_absent(cpu);
	}
	cpu->timed_until = time;

	if (!was_read || now->enabled == cpu->done.enabled) {
		*now = cpu->done;
		return absence;
	}

	cpu->absent = false;
	if (!kind.has_read_value)
		cpu->done = (struct bpf_perf_event_value){ 0, now->enabled, now->running };
	else if (now->enabled < cpu->done.enabled || now->enabled + cpu->absent_since < time)
		cpu->done = (struct bpf_perf_event_value){};
	else if (!cpu->done.enabled)
		cpu->done = *now;

	time = now->enabled - cpu->done.enabled;
	return absence > time ? absence - time : !!absence;
}

static __always_inline void add_reading(struct ledger_cpu *cpu, struct share *total,
					const struct bpf_perf_event_value *now)
{
	__u64 enabled = now->enabled - cpu->done.enabled;

	total->count += now->counter - cpu->done.counter;
	total->enabled += enabled;
	total->waiting += enabled - (now->running - cpu->done.running);
	cpu->done = *now;
}

static __noinline void add_news(struct ledger_cpu *cpu, struct share *total)
{
	struct bpf_perf_event_value now;
	bool was_read = read_counter(&now);

	/* At first, @done is zero. */
	if (!was_read || cpu->absent || now.enabled < cpu->done.enabled || !cpu->done.enabled)
		total->absent += take_absence(cpu, &now, was_read);
	add_reading(cpu, total, &now);
}

/* At a context switch the leader has just read the counter, as it was attached before us. */
static __always_inline void add_news_at_switch(struct ledger_cpu *cpu, struct share *total)
{
	const struct bpf_perf_event_value *now = only_value(&prev_readings);

	if (__builtin_expect(now && now->enabled > cpu->done.enabled && cpu->done.enabled &&
			     !cpu->absent, 1))
		add_reading(cpu, total, now);
	else if (cpu->wanted)
		add_news(cpu, total);
}

/* Charge @task, which is running, with all that has come.  Returns NULL if it has no account. */
static __always_inline struct account *charge(struct ledger_cpu *cpu, struct task_struct *task,
					      bool at_switch)
{
	__u64 key = (__u64)task;
	struct account *account = bpf_map_lookup_elem(&accounts, &key);

	if (__builtin_expect(!account, 0))
		account = open_account(task, cpu->cgroup);
	if (!account)
		return NULL;

	if (__builtin_expect(account->cgroup != cpu->cgroup ||
			     (kind.by_cpu && account->cpu != bpf_get_smp_processor_id()), 0)) {
		log_account(account, RECORD_CHANGE, key);
		account->cgroup = cpu->cgroup;
		account->cpu = bpf_get_smp_processor_id();
		barrier();
	}

	copy_name(account->comm, task);
	if (at_switch)
		add_news_at_switch(cpu, &account->total);
	else if (cpu->wanted)
		add_news(cpu, &account->total);
	return account;
}

static __noinline void lose_news(struct ledger_cpu *cpu)
{
	struct ledger_state *state = only_value(&ledger_state);

	if (state && cpu->wanted) {
		add_news(cpu, &cpu->total);
		__sync_fetch_and_add(&state->losses, 1);
	}
}

/* Other sessions find a ledger by this name. */
SEC("?tp_btf/sched_switch")
int ledger_switch(__u64 *ctx)
{
	struct task_struct *prev = (void *)ctx[1], *next = (void *)ctx[2];
	struct ledger_cpu *cpu = only_value(&ledger_cpus);
	struct account *account;

	if (!cpu)
		return 0;

	account = charge(cpu, prev, true);
	if (!account)
		lose_news(cpu);
	else if (prev->__state == TASK_DEAD)
		log_account(account, RECORD_END, (__u64)prev);

	/* A task that is moved while it runs is charged at the move, and to its old cgroup. */
	note_cgroup(cpu, next, false);
	return 0;
}

/* The time of an event that has lost its CPU stands still. */
static __always_inline bool has_moved_on(const struct ledger_cpu *cpu)
{
	struct bpf_perf_event_value now;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		if (read_counter(&now) && now.enabled != cpu->done.enabled)
			return true;
	}
	return false;
}

enum purpose { TO_CHARGE, TO_TEST_EVENT, FOR_EXEC };

/* Outside a context switch.  If an IPI has interrupted this, it leaves all to this. */
static __always_inline bool catch_up(enum purpose purpose)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct ledger_cpu *cpu = only_value(&ledger_cpus);
	struct account *account = NULL;
	bool counts;

	if (!cpu)
		return false;

	disable_preemption();
	if (!cpu->busy) {
		cpu->busy = true;
		barrier();
		if (kind.by_task) {
			if (!cpu->cgroup)
				note_cgroup(cpu, task, true);
			account = charge(cpu, task, false);
			note_cgroup(cpu, task, true);
		} else if (cpu->wanted) {
			add_news(cpu, &cpu->total);
		}

		if (purpose == FOR_EXEC && account) {
			log_account(account, RECORD_EXEC, 0);
			identify(account, task);
		}
		if (purpose == TO_TEST_EVENT && cpu->wanted && !cpu->absent &&
		    (account || !kind.by_task) && !has_moved_on(cpu))
			go_absent(cpu);
		barrier();
		cpu->busy = false;
	}
	counts = !cpu->absent;
	enable_preemption();
	return counts;
}

/* User space runs this on each CPU.  Returns whether the event is counting there. */
SEC("raw_tp")
int ledger_flush(__u64 *ctx)
{
	struct bpf_perf_event_value *prev = only_value(&prev_readings);

	/* The leader takes its next difference from this. */
	if (prev && ctx[0] == FLUSH_FOR_NEW_EVENT)
		*prev = (struct bpf_perf_event_value){};
	return catch_up(TO_TEST_EVENT) ? EVENT_COUNTS : EVENT_IS_ABSENT;
}

/* A CPU takes its own last steps down, and its first ones up. */
SEC("?raw_tp/cpuhp_enter")
int ledger_hotplug(__u64 *ctx)
{
	struct ledger_state *state = only_value(&ledger_state);

	catch_up(TO_TEST_EVENT);
	if (state)
		__sync_fetch_and_add(&state->hotplugs, 1);
	return 0;
}

SEC("?raw_tp/sched_process_exec")
int ledger_exec(__u64 *ctx)
{
	catch_up(FOR_EXEC);
	return 0;
}

/* By its last context switch a task can have lost its ids. */
SEC("?raw_tp/sched_process_exit")
int ledger_exit(__u64 *ctx)
{
	catch_up(TO_CHARGE);
	return 0;
}

SEC("?tp_btf/sched_process_fork")
int ledger_fork(__u64 *ctx)
{
	struct task_struct *parent = (void *)ctx[0], *child = (void *)ctx[1];
	struct ledger_record *record;
	__u64 number = 0;

	if (child->group_leader->pid != child->pid)
		return 0;

	disable_preemption();
	record = begin_record(RECORD_FORK, &number);
	if (record) {
		record->fork.parent = visible_id(parent->group_leader, kind.pid_namespace);
		record->fork.child = visible_id(child, kind.pid_namespace);
	}
	end_record(record, number);
	enable_preemption();
	return 0;
}

/* perf calls this in a task that is moved while it runs, by an IPI if need be. */
SEC("?kprobe/__perf_cgroup_move")
int ledger_moved(void *ctx)
{
	catch_up(TO_CHARGE);
	return 0;
}

/* It is not if v1 has it, nor before some other controller has been enabled. */
static __always_inline bool perf_controls(struct cgroup *cgroup)
{
	struct cgroup_root *root = BPF_CORE_READ(cgroup, root);
	struct cgroup *top = &root->cgrp;

	return bpf_core_enum_value_exists(enum cgroup_subsys_id, perf_event_cgrp_id) &&
	       BPF_CORE_READ_BITFIELD_PROBED(top, subtree_ss_mask) >>
	       bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id) & 1;
}

static __always_inline bool may_run_elsewhere(struct task_struct *task, bool with_threads)
{
	struct task_struct *mover = bpf_get_current_task_btf();

	return (with_threads && task->signal->nr_threads > 1) ||
	       (task->pid != mover->pid && bpf_core_field_exists(task->on_cpu) &&
		BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu));
}

SEC("?tp_btf/cgroup_attach_task")
int ledger_move(__u64 *ctx)
{
	struct ledger_state *state = only_value(&ledger_state);
	struct cgroup *cgroup = (void *)ctx[0];

	catch_up(TO_CHARGE);
	if (state && !cgroup->root->hierarchy_id && may_run_elsewhere((void *)ctx[2], ctx[3] & 1) &&
	    !(state->link_ids[MOVED_LINK] && perf_controls(cgroup)))
		__sync_fetch_and_add(&state->rough_moves, 1);
	return 0;
}

static __always_inline int log_cgroup(enum record_type type, struct cgroup *cgroup, __u64 name)
{
	struct ledger_record *record;
	__u64 number = 0;

	if (cgroup->root->hierarchy_id)
		return 0;

	disable_preemption();
	record = begin_record(type, &number);
	if (record) {
		record->cgroup.id = cgroup->kn->id;
		record->cgroup.parent = BPF_CORE_READ(cgroup, self.parent, cgroup, kn, id);
		record->cgroup.name = name;
	}
	end_record(record, number);
	enable_preemption();
	return 0;
}

SEC("?tp_btf/cgroup_mkdir")
int ledger_mkdir(__u64 *ctx)
{
	struct cgroup *cgroup = (void *)ctx[0];
	char name[MAX_NAME] = "";
	__u64 hash = EMPTY_HASH;

	bpf_probe_read_kernel_str(name, sizeof(name), BPF_CORE_READ(cgroup, kn, name));
	for (int i = 0; i < MAX_NAME && name[i]; i++)
		hash = hash_byte(hash, name[i]);
	return log_cgroup(RECORD_NEW_CGROUP, cgroup, hash);
}

/* Not at its removal, when a task can still be on its way out. */
SEC("?tp_btf/cgroup_release")
int ledger_release(__u64 *ctx)
{
	return log_cgroup(RECORD_CGROUP_GONE, (void *)ctx[0], 0);
}
