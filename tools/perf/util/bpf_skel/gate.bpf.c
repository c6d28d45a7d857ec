// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --gate: follow each task into and out of its regions.
 *
 * With the system scope, a region opens the whole map.  With the task scope it
 * opens the task's events on the CPU where it runs, and takes that along at each
 * context switch.  The map has a row for each thread that perf opened events on,
 * which that thread's descendants share, as they do the events:
 *
 *	slot = (row * nr_cpus + cpu) * nr_events + event
 *
 * On a kernel without gates, filter() looks at the same state for every sample.
 */
#include "vmlinux.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "gate_data.h"

#define TASK_DEAD	0x80

/* No other stack is this close above a frame. */
#define SAME_STACK	4096

struct task_struct___gate {
	unsigned int __state;
	struct mm_struct *mm;
	int tgid;
} __attribute__((preserve_access_index));

struct pt_regs___gate {
	unsigned long sp;
} __attribute__((preserve_access_index));

int bpf_perf_event_sample_enable(void *map, __u64 flags) __ksym __weak;
int bpf_perf_event_sample_disable(void *map, __u64 flags) __ksym __weak;
void bpf_preempt_disable(void)
	__ksym __weak;
void bpf_preempt_enable(void)
	__ksym __weak;

struct task_state {
	__u64 frame;	/* of the outermost call, if that is how its end is known */
	__u64 goroutine;	/* that has that frame, or 0 */
	__u64 epoch;	/* in which @depth was counted */
	__u32 depth;
	__u32 row;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} tasks SEC(".maps");

/* From the id of a thread that perf opened events on to its row. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} rows SEC(".maps");

/* Settled before the load, so that the verifier drops what is not used. */
struct gate_settings set SEC(".rodata.settings");

bool started;
__u64 regions, unbalanced, missed;

/* With the system scope: the regions that are open, and how often none was. */
__s64 nr_open;
__u64 epoch;

static __u32 current_tid(void)
{
	struct bpf_pidns_info ids = {};

	if (!set.pid_ns_ino)
		return bpf_get_current_pid_tgid();

	bpf_get_ns_current_pid_tgid(set.pid_ns_dev, set.pid_ns_ino, &ids, sizeof(ids));
	return ids.pid;
}

static struct task_state *find_state(struct task_struct *task)
{
	struct task_state *state = bpf_task_storage_get(&tasks, task, NULL, 0);

	/* Other tasks have ended the regions that this one began. */
	if (state && set.system_scope && !set.one_function && state->epoch != epoch) {
		state->depth = 0;
		state->epoch = epoch;
	}
	return state;
}

static struct task_state *create_state(struct task_struct *task, __u32 row)
{
	struct task_state *state, initial = { .epoch = epoch, .row = row };

	state = bpf_task_storage_get(&tasks, task, &initial, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!state)
		__sync_fetch_and_add(&missed, 1);
	return state;
}

/* NULL if the current task is not one that perf profiles. */
static struct task_state *current_state(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = find_state(task);
	__u32 tid, *row;

	if (state)
		return state;
	if (set.all_tasks)
		return create_state(task, 0);

	tid = current_tid();
	row = bpf_map_lookup_elem(&rows, &tid);
	return row ? create_state(task, *row) : NULL;
}

/* Open or close a task's events on this CPU.  Some of the slots can be empty. */
static void switch_slots(const struct task_state *state, bool open)
{
	__u32 cpu = set.per_cpu ? bpf_get_smp_processor_id() : 0;
	__u32 first = (state->row * set.nr_cpus + cpu) * set.nr_events;

	if (!set.has_gates || set.system_scope)
		return;

	for (__u32 i = 0; i < set.nr_events; i++) {
		if (open)
			bpf_perf_event_sample_enable(&events, first + i);
		else
			bpf_perf_event_sample_disable(&events, first + i);
	}
}

/* Of the current task.  on_switch() must see the depth and the slots agree. */
static void set_depth(struct task_state *state, __u32 depth)
{
	if (set.has_gates)
		bpf_preempt_disable();

	if (!state->depth != !depth) {
		state->depth = depth;
		switch_slots(state, depth);
	} else {
		state->depth = depth;
	}

	if (set.has_gates)
		bpf_preempt_enable();
}

static void open_system(void)
{
	if (!set.system_scope)
		return;

	if (set.has_gates)
		bpf_perf_event_sample_enable(&events, BPF_F_WHOLE_MAP);
	__sync_fetch_and_add(&nr_open, 1);
}

/* Returns false if no region was open. */
static bool close_system(void)
{
	__s64 was;

	if (!set.system_scope)
		return false;

	was = __sync_fetch_and_add(&nr_open, -1);
	if (was <= 0) {
		__sync_fetch_and_add(&nr_open, 1);
		return false;
	}

	if (was == 1)
		__sync_fetch_and_add(&epoch, 1);
	if (set.has_gates)
		bpf_perf_event_sample_disable(&events, BPF_F_WHOLE_MAP);
	return true;
}

/* The verifier does no arithmetic on a context, but does on a copy of its address. */
static __u64 address_of(void *ctx)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), &ctx);
	return address;
}

/*
 * A function's region is known by the stack frame of its outermost call, where
 * there is a @frame.  Counting calls and returns would go wrong for good at the
 * first probe that is missed.
 */
static int begin(__u64 frame)
{
	struct task_state *state = started ? current_state() : NULL;

	if (!state)
		return 0;
	__sync_fetch_and_add(&regions, 1);

	if (frame && state->depth) {
		/* Not below the open call, so that has ended unseen. */
		if (frame - state->frame < SAME_STACK) {
			__sync_fetch_and_add(&unbalanced, 1);
			state->frame = frame;
		}
		return 0;
	}

	state->frame = frame;
	open_system();
	set_depth(state, state->depth + 1);
	return 0;
}

static int end(__u64 frame)
{
	struct task_state *state = started ? current_state() : NULL;

	if (!state)
		return 0;

	if (state->depth) {
		/* The return has popped its address, if that was on the stack. */
		if (frame - state->frame > sizeof(long))
			return 0;
		set_depth(state, state->depth - 1);
		close_system();
	} else if (!set.one_function && !close_system()) {
		__sync_fetch_and_add(&unbalanced, 1);
	}
	return 0;
}

static int close_one(__u32 index, void *unused)
{
	if (!close_system())
		return 1;

	__sync_fetch_and_add(&unbalanced, 1);
	return 0;
}

/* The current task will never reach the end of its regions. */
static void abandon(struct task_state *state)
{
	if (set.system_scope)
		bpf_loop(state->depth, close_one, NULL, 0);
	else
		__sync_fetch_and_add(&unbalanced, state->depth);
	set_depth(state, 0);
}

#include "gate_user.bpf.h"

/* A trampoline gives both of its programs the same context, on its stack. */
SEC("?fentry")
int begin_fentry(void *ctx)
{
	return begin(address_of(ctx));
}

SEC("?fexit")
int end_fexit(void *ctx)
{
	return end(address_of(ctx));
}

/* If that one is skipped, having been interrupted or preempted, this one runs. */
SEC("?fexit")
int end_fexit_again(void *ctx)
{
	return end(address_of(ctx));
}

static __u64 frame_of(struct pt_regs___gate *regs)
{
	return set.one_function && bpf_core_field_exists(regs->sp) ? regs->sp : 0;
}

SEC("?kprobe")
int begin_kprobe(void *ctx)
{
	struct task_state *state = find_state(bpf_get_current_task_btf());

	/* The compiler has split the function, and this is the rest of its call. */
	if (bpf_get_attach_cookie(ctx) && state && state->depth)
		return 0;

	return begin(frame_of(ctx));
}

SEC("?kprobe")
int end_kprobe(void *ctx)
{
	return end(frame_of(ctx));
}

SEC("?tracepoint")
int begin_tracepoint(void *ctx)
{
	return begin(0);
}

SEC("?tracepoint")
int end_tracepoint(void *ctx)
{
	return end(0);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *ctx)
{
	struct task_struct___gate *prev = (void *)ctx[1];
	struct task_state *state = find_state((void *)prev);

	/* A task runs a good deal of kernel code after on_exit(). */
	if (prev->__state == TASK_DEAD) {
		__u32 tid = current_tid();

		bpf_map_delete_elem(&rows, &tid);
		if (state)
			abandon(state);
	}

	if (state && state->depth)
		switch_slots(state, false);

	state = find_state((void *)ctx[2]);
	if (state && state->depth)
		switch_slots(state, true);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *ctx)
{
	struct task_struct___gate *parent = (void *)ctx[0], *child = (void *)ctx[1];
	struct task_state *state, *copy;
	bool inside;

	if (!set.all_tasks && !set.inherit)
		return 0;

	state = current_state();
	if (!state)
		return 0;

	/* With a copy of the stack, the child too will return from the function. */
	inside = state->depth && set.one_function && set.in_user_space &&
		 child->mm != parent->mm;
	if (set.all_tasks && !inside)
		return 0;

	copy = create_state((void *)child, state->row);
	if (copy && inside) {
		copy->frame = state->frame;
		copy->goroutine = state->goroutine;
		copy->depth = 1;
		copy_call(state, child->tgid);
		open_system();
	}
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(void *ctx)
{
	struct task_state *state = find_state(bpf_get_current_task_btf());

	if (state && set.in_user_space) {
		abandon(state);
		forget_suspended();
	}
	return 0;
}

/* Before the parent hears of it.  A kernel function may yet return. */
SEC("tp_btf/sched_process_exit")
int on_exit(void *ctx)
{
	struct task_state *state = find_state(bpf_get_current_task_btf());

	if (state && (set.in_user_space || !set.one_function)) {
		abandon(state);
		forget_suspended();
	}
	return 0;
}

SEC("?perf_event")
int filter(void *ctx)
{
	struct task_state *state;

	if (set.system_scope)
		return nr_open > 0;

	state = find_state(bpf_get_current_task_btf());
	return state && state->depth;
}

char LICENSE[] SEC("license") = "GPL";
