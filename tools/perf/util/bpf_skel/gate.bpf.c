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
 * The state of the running task is kept in its CPU, where a probe finds it without a
 * call, and on_switch() exchanges it as the kernel does the registers.  No program
 * migrates, so one that is preempted comes back to its own task's state.
 *
 * On a kernel without gates, filter() looks at the same state for every sample.
 */
#include "vmlinux.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "../../../lib/bpf/bpf_pmu.h"
#include "gate_data.h"

#define TASK_DEAD	0x80

/* No other stack is this close above a frame. */
#define SAME_STACK	4096

struct upid___gate {
	int nr;
} __attribute__((preserve_access_index));

struct pid___gate {
	unsigned int level;
	struct upid___gate numbers[1];
} __attribute__((preserve_access_index));

struct task_struct___gate {
	struct files_struct___gate *files;
	struct pid___gate *thread_pid;
	unsigned int __state;
	struct mm_struct *mm;
	int tgid;
} __attribute__((preserve_access_index));

struct pt_regs___gate {
	unsigned long sp;
} __attribute__((preserve_access_index));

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

struct cpu_state {
	__u64 regions;		/* first, as perf reads it */
	__u64 running;		/* the address of the task, or 0 before the first switch */
	struct task_state task;	/* its depth is 0 unless @followed */
	bool followed;		/* the running task is known to have an entry in "tasks" */
	bool ends_blocked;	/* at the last switch; see gate_kernel.bpf.h */
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} events SEC(".maps");

/* The tasks that perf profiles, and their state while they do not run. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} tasks SEC(".maps");

/* From a thread that perf opened events on, by its id in perf's PID namespace, to its row. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} rows SEC(".maps");

/* Settled before the load, so that the verifier drops what is not used. */
struct gate_settings set SEC(".rodata.settings");

bool started;
__u64 unbalanced, missed, unfollowed;

/* With the system scope: the regions that are open, and how often none was. */
__s64 nr_open;
__u64 epoch;

#include "gate_kernel.bpf.h"

static __always_inline struct cpu_state *this_cpu(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&cpus, &zero);
}

static __always_inline struct cpu_state *cpu_of(struct task_state *state)
{
	return (void *)state - __builtin_offsetof(struct cpu_state, task);
}

static __always_inline struct task_state *state_in(struct cpu_state *cpu)
{
	struct task_state *state = &cpu->task;

	/* Other tasks have ended the regions that this one began. */
	if (set.system_scope && !set.one_function && state->epoch != epoch) {
		state->depth = 0;
		state->epoch = epoch;
	}
	return state;
}

static struct task_state *add_task(struct task_struct *task, __u32 row)
{
	struct task_state initial = { .epoch = epoch, .row = row };

	return bpf_task_storage_get(&tasks, task, &initial, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* The current task may have got its entry since it was switched in, or be due one. */
static __noinline bool follow_current(struct cpu_state *cpu)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *saved;

	/* In the rest of a context switch, the CPU's state is the next task's already. */
	if (!set.all_tasks && cpu->running && cpu->running != bpf_get_current_task())
		return false;

	saved = set.all_tasks ? add_task(task, 0) : bpf_task_storage_get(&tasks, task, NULL, 0);
	if (!saved) {
		if (set.all_tasks)
			__sync_fetch_and_add(&missed, 1);
		return false;
	}

	cpu->task.row = saved->row;
	barrier();
	cpu->followed = true;
	return true;
}

/* NULL if the current task is not one that perf profiles. */
static __always_inline struct task_state *current_state(void)
{
	struct cpu_state *cpu = this_cpu();

	return cpu && (cpu->followed || follow_current(cpu)) ? state_in(cpu) : NULL;
}

/* The same, but it can also be NULL if the task has never been in a region. */
static __always_inline struct task_state *known_state(void)
{
	struct cpu_state *cpu = this_cpu();

	return cpu && cpu->followed ? state_in(cpu) : NULL;
}

static __always_inline void count_region(struct task_state *state)
{
	__sync_fetch_and_add(&cpu_of(state)->regions, 1);
}

/* Open or close a task's events on this CPU.  Some of the slots can be empty. */
static __always_inline void switch_slots(const struct task_state *state, bool open)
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
static __always_inline void set_depth(struct task_state *state, __u32 depth)
{
	if (set.has_gates && set.preemptible)
		bpf_preempt_disable();

	if (!state->depth != !depth) {
		state->depth = depth;
		switch_slots(state, depth);
	} else {
		state->depth = depth;
	}

	if (set.has_gates && set.preemptible)
		bpf_preempt_enable();
}

static __always_inline void open_system(void)
{
	if (!set.system_scope)
		return;

	if (set.has_gates)
		bpf_perf_event_sample_enable(&events, BPF_F_WHOLE_MAP);
	__sync_fetch_and_add(&nr_open, 1);
}

/* Returns false if no region was open. */
static __always_inline bool close_system(void)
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

static int close_one(__u32 index, __u32 *closed)
{
	if (!close_system())
		return 1;

	++*closed;
	return 0;
}

/* Take the current task out of its regions, and return how many that has closed. */
static __u32 leave_all(struct task_state *state)
{
	__u32 closed = set.system_scope ? 0 : state->depth;

	if (set.system_scope)
		bpf_loop(state->depth, close_one, &closed, 0);
	set_depth(state, 0);
	return closed;
}

/* The current task will never reach the end of its regions. */
static void abandon(struct task_state *state)
{
	__sync_fetch_and_add(&unbalanced, leave_all(state));
}

/* It will, but the kernel may not tell. */
static void give_up(struct task_state *state)
{
	__sync_fetch_and_add(&missed, leave_all(state));
}

/*
 * A function's region is known by the stack frame of its outermost call, where
 * there is a @frame.  Counting calls and returns would go wrong for good at the
 * first probe that is missed.
 */
static __always_inline int begin(__u64 frame)
{
	struct task_state *state = started ? current_state() : NULL;

	if (!state)
		return 0;
	if (end_will_be_skipped(cpu_of(state))) {
		__sync_fetch_and_add(&missed, 1);
		return 0;
	}
	count_region(state);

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

	/* A switch since the first look has found no region to give up. */
	if (set.preemptible && end_will_be_skipped(cpu_of(state)))
		give_up(state);
	return 0;
}

static __always_inline int end(__u64 frame)
{
	struct task_state *state = set.one_function ? known_state() :
				   started ? current_state() : NULL;
	__u32 depth;

	if (!state)
		return 0;

	/* Once, as a switch can give up the region. */
	depth = state->depth;
	barrier_var(depth);
	if (depth) {
		/* The return has popped its address, if that was on the stack. */
		if (frame - state->frame > sizeof(long))
			return 0;
		set_depth(state, depth - 1);
		close_system();
	} else if (!set.one_function && !close_system()) {
		__sync_fetch_and_add(&unbalanced, 1);
	}
	return 0;
}

#include "gate_user.bpf.h"

/*
 * A trampoline gives all of its programs the same context, on its stack.  The verifier does no
 * arithmetic on a context, but the distance between two pointers is a plain number.
 */
static __always_inline __u64 trampoline_frame(void *ctx)
{
	__u64 distance = ctx - (void *)&started;

	barrier_var(distance);
	return distance;
}

SEC("?fentry")
int begin_fentry(void *ctx)
{
	return begin(trampoline_frame(ctx));
}

SEC("?fexit")
int end_fexit(void *ctx)
{
	return end(trampoline_frame(ctx));
}

/* If that one is skipped, having been interrupted or preempted, this one runs. */
SEC("?fexit")
int end_fexit_again(void *ctx)
{
	return end(trampoline_frame(ctx));
}

static __u64 frame_of(struct pt_regs___gate *regs)
{
	return set.one_function && bpf_core_field_exists(regs->sp) ? regs->sp : 0;
}

SEC("?kprobe")
int begin_kprobe(void *ctx)
{
	struct task_state *state = known_state();

	/* The compiler has split the function, and this is the rest of its call. */
	if (bpf_get_attach_cookie(ctx) && state && state->depth)
		return 0;

	/* The kernel counts it as missed. */
	if (set.one_function && !return_is_probed(ctx))
		return 0;

	return begin(frame_of(ctx));
}

SEC("?kprobe")
int end_kprobe(void *ctx)
{
	return end(frame_of(ctx));
}

/* At the entry of a function whose return is to end a region: end it now, if never otherwise. */
SEC("?kprobe")
int end_early(void *ctx)
{
	return return_is_probed(ctx) ? 0 : end(0);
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

static void switch_out(struct task_state *state, struct task_struct___gate *task)
{
	struct task_state *saved;

	/* A task runs a good deal of kernel code after on_exit(). */
	if (task->__state == TASK_DEAD)
		abandon(state);
	if (state->depth)
		switch_slots(state, false);

	/* Linux 6.1 fails even a lookup while a preempted task is in one. */
	saved = bpf_task_storage_get(&tasks, (void *)task, NULL, 0);
	if (saved)
		*saved = *state;
	else if (state->depth)
		__sync_fetch_and_add(&missed, 1);
	state->depth = 0;
}

static void switch_in(struct cpu_state *cpu, struct task_struct *task)
{
	struct task_state *saved = bpf_task_storage_get(&tasks, task, NULL, 0);

	cpu->running = (__u64)task;
	cpu->followed = false;
	if (!saved)
		return;

	cpu->followed = true;
	cpu->task = *saved;
	saved->depth = 0;
	if (state_in(cpu)->depth)
		switch_slots(&cpu->task, true);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *ctx)
{
	struct cpu_state *cpu = this_cpu();

	if (!cpu)
		return 0;

	if (cpu->followed)
		switch_out(state_in(cpu), (void *)ctx[1]);
	switch_in(cpu, (void *)ctx[2]);

	cpu->ends_blocked = ends_can_be_blocked() && ends_are_blocked(cpu, false);
	if (cpu->ends_blocked && cpu->task.depth)
		give_up(&cpu->task);
	return 0;
}

/* The id that perf, the current task, has for @task, which can be in a nested PID namespace. */
static __u32 visible_id(struct task_struct___gate *task)
{
	struct task_struct___gate *perf = (void *)bpf_get_current_task();
	struct pid___gate *pid = BPF_CORE_READ(task, thread_pid);
	__u64 level = BPF_CORE_READ(perf, thread_pid, level);
	struct upid___gate *id;

	id = (void *)&pid->numbers + level * bpf_core_type_size(struct upid___gate);
	return BPF_CORE_READ(id, nr);
}

/* perf runs this over the tasks that it can see, whenever it has added rows. */
SEC("iter/task")
int follow_rows(__u64 *ctx)
{
	struct task_struct *task = (void *)ctx[1];
	__u32 id, *row;

	if (!task)
		return 0;

	id = visible_id((void *)task);
	row = bpf_map_lookup_elem(&rows, &id);
	if (row && !add_task(task, *row))
		__sync_fetch_and_add(&unfollowed, 1);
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

	copy = add_task((void *)child, state->row);
	if (!copy)
		__sync_fetch_and_add(&unfollowed, 1);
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
	struct task_state *state = known_state();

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
	struct task_state *state = known_state();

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

	state = known_state();
	return state && state->depth;
}

char LICENSE[] SEC("license") = "GPL";
