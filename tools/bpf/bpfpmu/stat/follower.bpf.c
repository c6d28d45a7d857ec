// SPDX-License-Identifier: GPL-2.0
/*
 * A follower: one session's share of one event.
 *
 * It keeps the reading up to which each CPU has been accounted for, and charges the
 * running task with what has come since.  So it does not depend on seeing each of
 * the leader's differences exactly once, and can read the counter by itself, at a
 * report or an exec, without disturbing other sessions.
 *
 * A session about whole CPUs has no need to know of context switches.  It loads only
 * flush(), and adds nothing to them.
 */
#include "bpf/counter.bpf.h"
#include "bpf/follow.bpf.h"
#include "bpf/pids.bpf.h"
#include "bpf/preempt.bpf.h"
#include "stat/stat.h"

/* Enough reads for a coarse clock to tick. */
#define CLOCK_TRIES	32

char LICENSE[] SEC("license") = "GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct task_struct___stat {
	struct task_struct___stat *group_leader;
	__u64 start_time;
	int pid;
	char comm[STAT_COMM_SIZE];
};

#pragma clang attribute pop

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct stat_cpu_state);
} cpu_states SEC(".maps");

/* For each cgroup, since the start: all that is in no entry of "tasks". */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct stat_sum);
} sums SEC(".maps");

/* Preallocated, as it is filled under the run queue's lock. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct stat_task_key);
	__type(value, struct stat_task);
} tasks SEC(".maps");

/* From a cgroup's id to its index. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, __u32);
} cgroups SEC(".maps");

SEC(".rodata") struct stat_settings settings;

/* The entries of "tasks" that are being filled.  User space takes the others. */
__u32 half;

/* Returns NULL if the table is full. */
static struct stat_sum *sum_of_task(__u32 cgroup)
{
	struct task_struct___stat *task = (void *)bpf_get_current_task();
	struct task_struct___stat *leader = BPF_CORE_READ(task, group_leader);
	struct stat_task_key key = { .cgroup = cgroup, .half = half };
	struct stat_task *entry;

	if (settings.split == SPLIT_PROCESS)
		task = leader;
	if (settings.per_cpu)
		key.cpu = bpf_get_smp_processor_id();
	/* The CPUs' idle tasks are one. */
	key.global_id = BPF_CORE_READ(task, pid);
	key.start_time = key.global_id ? BPF_CORE_READ(task, start_time) : 0;

	entry = bpf_map_lookup_elem(&tasks, &key);
	if (!entry) {
		struct stat_task fresh = {
			.pid = visible_id(leader, settings.pid_namespace),
			.tid = visible_id(task, settings.pid_namespace),
		};

		bpf_map_update_elem(&tasks, &key, &fresh, BPF_NOEXIST);
		entry = bpf_map_lookup_elem(&tasks, &key);
		if (!entry)
			return NULL;
	}
	BPF_CORE_READ_INTO(&entry->comm, task, comm);
	return &entry->sum;
}

/* Global, so that it is verified once and not for each level of cgroups. */
__noinline int charge(__u32 cgroup, __u64 count, __u64 enabled, __u64 waiting, __u64 absent)
{
	struct stat_sum *sum = settings.split ? sum_of_task(cgroup) : NULL;

	if (!sum)
		sum = bpf_map_lookup_elem(&sums, &cgroup);
	if (!sum)
		return 0;

	/* A process can run on several CPUs. */
	__sync_fetch_and_add(&sum->count, count);
	__sync_fetch_and_add(&sum->enabled, enabled);
	__sync_fetch_and_add(&sum->waiting, waiting);
	if (absent)
		__sync_fetch_and_add(&sum->absent, absent);
	return 0;
}

/* What a CPU has counted between two readings. */
struct share {
	__s64 count, enabled, waiting, absent;
};

static __always_inline void charge_cgroups(const struct share *share)
{
	for (int level = 0; level <= STAT_MAX_CGROUP_DEPTH; level++) {
		__u64 id = bpf_get_current_ancestor_cgroup_id(level);
		__u32 *index;

		if (!id)
			break;
		index = bpf_map_lookup_elem(&cgroups, &id);
		if (index)
			charge(*index, share->count, share->enabled, share->waiting,
			       share->absent);
	}
}

/* With @counted, the event has come back to life, and @share has the time already. */
static __always_inline bool take_time(struct stat_cpu_state *state, struct share *share,
				      bool counted)
{
	__u64 since = state->timed_until;

	state->timed_until = bpf_ktime_get_ns();
	if (!counted)
		*share = (struct share){ .absent = state->timed_until - since };
	return counted || since;
}

/* Take what has come up to the reading @from, if anything has.  Preemption must be off. */
static __always_inline bool take_share(const struct bpf_perf_event_value *from, struct share *share)
{
	struct bpf_perf_event_value now = *from;
	struct stat_cpu_state *state;
	bool taken = false;
	__u32 zero = 0;

	state = bpf_map_lookup_elem(&cpu_states, &zero);
	/* An IPI can interrupt this.  What it leaves is charged the next time. */
	if (!state || state->busy)
		return false;
	state->busy = true;
	barrier();

	share->count = now.counter - state->done.counter;
	share->enabled = now.enabled - state->done.enabled;
	share->waiting = share->enabled - (now.running - state->done.running);
	share->absent = 0;
	/* A reading is old if the leader has failed, or another has come in between. */
	if (share->enabled > 0 && share->count >= 0) {
		/* A CPU's first reading has all that the leader counted before this session. */
		taken = state->done.enabled;
		state->done = now;
	}
	if (state->absent)
		taken = take_time(state, share, taken);
	barrier();
	state->busy = false;
	return taken;
}

static __always_inline void charge_running_task(const struct share *share)
{
	if (!on_wanted_cpu() || !is_followed(bpf_get_current_task_btf()))
		return;

	if (settings.by_cgroup)
		charge_cgroups(share);
	else
		charge(0, share->count, share->enabled, share->waiting, share->absent);
}

static __always_inline void advance(const struct bpf_perf_event_value *to)
{
	struct share share;

	if (take_share(to, &share))
		charge_running_task(&share);
}

/* To take_share(), zeros are an old reading. */
static __always_inline bool read_or_zero(struct bpf_perf_event_value *value)
{
	if (read_counter(value, settings.has_read_value))
		return true;

	*value = (struct bpf_perf_event_value){};
	return false;
}

/* Without BPF_F_NO_PREEMPT, other tasks could run while this CPU's state is busy. */
static __always_inline void catch_up(void)
{
	struct bpf_perf_event_value now;
	struct share share;
	bool taken;

	read_or_zero(&now);
	disable_preemption();
	taken = take_share(&now, &share);
	enable_preemption();
	if (taken)
		charge_running_task(&share);
}

SEC("fexit")
int after_leader(__u64 *ctx)
{
	struct bpf_perf_event_value *now;
	__u32 zero = 0;

	now = bpf_map_lookup_elem(&prev_readings, &zero);
	if (now)
		advance(now);
	return 0;
}

/* The time of an event that has lost its CPU stands still. */
static __always_inline bool has_moved_on(const struct bpf_perf_event_value *from)
{
	struct bpf_perf_event_value now;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		if (read_counter(&now, settings.has_read_value) && now.enabled != from->enabled)
			return true;
	}
	return false;
}

/* User space runs this on each CPU.  Returns whether the event is alive there. */
SEC("raw_tp")
int flush(__u64 *ctx)
{
	struct bpf_perf_event_value now;
	struct stat_cpu_state *state;
	bool alive = read_or_zero(&now);
	__u32 zero = 0;

	advance(&now);
	alive = alive && has_moved_on(&now);

	state = bpf_map_lookup_elem(&cpu_states, &zero);
	if (state && state->absent == alive) {
		state->timed_until = bpf_ktime_get_ns();
		state->absent = !alive;
	}
	return alive;
}

/* Attached before follow_exec(), so that a command counts from its exec exactly. */
SEC("raw_tp/sched_process_exec")
int before_exec(__u64 *ctx)
{
	catch_up();
	return 0;
}

/* By its last context switch a task can have lost its ids. */
SEC("raw_tp/sched_process_exit")
int before_exit(__u64 *ctx)
{
	catch_up();
	return 0;
}
