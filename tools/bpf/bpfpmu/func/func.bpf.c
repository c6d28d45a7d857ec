// SPDX-License-Identifier: GPL-2.0
/*
 * bpfpmu func: charge each call with what its task counted meanwhile.
 *
 * The counters are per CPU.  A task's clock is such a counter plus an offset,
 * which changes whenever the clock must stand still: while the task is switched
 * out, and while one of these programs runs inside a traced call.
 *
 *	... | r0  entry program  r1 | the function | r2  exit program  r3 | ...
 *
 * Each program reads the clock at both of its ends, so whatever it does between
 * them is measured and taken out.  What lies outside the reads is the same for
 * every call, and is calibrated: see struct overhead.  So nothing that varies may
 * come before r0 or r2, or after r1 or r3.
 *
 * Everything is inlined, as user space loads copies of the bare instructions.
 */
#include "bpf/follow.bpf.h"

#include "bpf/at_probe.h"
#include "bpf/calls.h"

/* No other stack is this close above a frame. */
#define SAME_STACK	4096
#define MAX_HEALED	2

/* The stack pointer of calibration's own call: in user space, and above all. */
#define OUTERMOST_SP	(~0ULL >> 2)

#define NO_ROW		(~0U)
#define ALL_EVENTS	0xff

struct pt_regs___func {
	unsigned long sp;
} __attribute__((preserve_access_index));

struct call {
	__u64 sp;
	__u32 row;
	__u8 recursive;
	__u8 uncounted;			/* a bit for each event that missed part of it */
	__u64 start[MAX_EVENTS];
	__u64 children[MAX_EVENTS];
};

struct task_state {
	__u32 depth;
	__u32 switches;
	__u32 busy;			/* one of the programs is changing this */
	__u64 scratch;
	__u64 offset[MAX_EVENTS];
	__u64 at_switch[MAX_EVENTS];
	struct call calls[MAX_DEPTH];
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} tasks SEC(".maps");

/* A map for each event, as BPF_F_CURRENT_CPU is the cheapest way to a counter. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} event0 SEC(".maps"), event1 SEC(".maps"), event2 SEC(".maps"), event3 SEC(".maps"),
event4 SEC(".maps"), event5 SEC(".maps"), event6 SEC(".maps"), event7 SEC(".maps");

#define TABLE(kind, value_type) struct {	\
	__uint(type, kind);			\
	__type(key, __u32);			\
	__type(value, value_type);		\
}

TABLE(BPF_MAP_TYPE_PERCPU_ARRAY, struct row) rows SEC(".maps");
TABLE(BPF_MAP_TYPE_PERCPU_ARRAY, struct cell) cells SEC(".maps");
TABLE(BPF_MAP_TYPE_ARRAY, struct hist) hists SEC(".maps");
TABLE(BPF_MAP_TYPE_ARRAY, struct overhead) overheads SEC(".maps");

struct func_settings set SEC(".rodata.func");

__u32 half;
int never;
struct { __u64 words[3]; } no_branches;

static __always_inline void *event_map(int event)
{
	switch (event) {
	case 0: return &event0;
	case 1: return &event1;
	case 2: return &event2;
	case 3: return &event3;
	case 4: return &event4;
	case 5: return &event5;
	case 6: return &event6;
	default: return &event7;
	}
}

/* Each of these returns the events that it could not read. */
static __always_inline __u32 read_counters(__u64 *now)
{
	__u32 failed = 0;

#pragma unroll
	for (__u32 i = 0; i < MAX_EVENTS; i++) {
		if (i >= set.nr_events)
			break;
		now[i] = bpf_perf_event_read(event_map(i), BPF_F_CURRENT_CPU);
		failed |= now[i] >> 63 << i;
	}
	return failed;
}

static __always_inline __u32 read_clock(struct task_state *state, __u64 *now)
{
	/* Only some probes keep the task from being preempted. */
	for (int attempt = 0; attempt < 2; attempt++) {
		__u32 switches = state->switches, failed = read_counters(now);

		for (__u32 i = 0; i < MAX_EVENTS && i < set.nr_events; i++)
			now[i] += state->offset[i];
		barrier();
		if (state->switches == switches)
			return failed;
	}
	return ALL_EVENTS;
}

/* Set the clock back to @to, and then by @more. */
static __always_inline __u32 rewind_clock(struct task_state *state, const __u64 *to,
					  const __s64 *more)
{
	__u64 now[MAX_EVENTS];
	__u32 failed = read_clock(state, now);

	for (__u32 i = 0; i < MAX_EVENTS && i < set.nr_events; i++)
		__sync_fetch_and_add(&state->offset[i], to[i] - now[i] - (more ? more[i] : 0));
	return failed;
}

/* The verifier does no arithmetic on a context, but does on what a map holds. */
static __always_inline __u64 to_number(struct task_state *state, __u64 pointer)
{
	barrier();
	state->scratch = pointer;
	barrier();
	return state->scratch;
}

/* Through memory, so that the verifier does not follow each depth apart. */
static __always_inline struct call *top_call(struct task_state *state)
{
	barrier();
	return &state->calls[(state->depth - 1) % MAX_DEPTH];
}

static __always_inline struct row *find_row(__u32 row)
{
	__u32 key = half * set.nr_rows + row;

	return row == NO_ROW ? NULL : bpf_map_lookup_elem(&rows, &key);
}

static __always_inline void count_lost(__u32 number, bool entered)
{
	struct row *row = find_row(number);

	if (!row)
		return;
	if (entered)
		__sync_fetch_and_add(&row->entered, 1);
	__sync_fetch_and_add(&row->lost, 1);
}

/* The top call has returned unseen.  What its callees cost is its caller's too. */
static __always_inline void drop_call(struct task_state *state)
{
	struct call *call = top_call(state), *caller;

	count_lost(call->row, false);
	if (!--state->depth)
		return;

	caller = top_call(state);
	caller->uncounted |= call->uncounted;
	for (__u32 i = 0; i < MAX_EVENTS && i < set.nr_events; i++)
		caller->children[i] += call->children[i];
}

static __always_inline bool in_user_space(__u64 sp)
{
	return (__s64)sp > 0;
}

/* Does a new call at @sp prove that @call is over?  A tail call has the same @sp. */
static __always_inline bool has_ended(const struct call *call, __u32 row, __u64 sp)
{
	if (sp == call->sp)
		return call->row == row;

	return sp - call->sp < SAME_STACK || (in_user_space(sp) && !in_user_space(call->sp));
}

static __always_inline bool is_open(struct task_state *state, __u32 row)
{
	for (__u32 i = 0; i < MAX_DEPTH && i < state->depth; i++) {
		if (state->calls[i].row == row)
			return true;
		barrier();
	}
	return false;
}

/* Returns false if the call is not to be measured. */
static __always_inline bool push_call(struct task_state *state, __u32 number, __u64 sp)
{
	struct row *row = find_row(number);
	struct call *call;
	bool recursive;

	if (!row || (follow.started && !on_wanted_cpu()))
		return false;

	for (int i = 0; i < MAX_HEALED && state->depth; i++) {
		if (!has_ended(top_call(state), number, sp))
			break;
		drop_call(state);
	}
	if (state->depth >= MAX_DEPTH) {
		count_lost(number, true);
		return false;
	}

	__sync_fetch_and_add(&row->entered, 1);
	recursive = is_open(state, number);
	state->depth++;
	call = top_call(state);
	call->sp = sp;
	call->row = number;
	call->recursive = recursive;
	call->uncounted = 0;
	return true;
}

static __always_inline void enter(struct task_state *state, void *ctx, __u64 sp, bool probed)
{
	__u64 before[MAX_EVENTS] = {};
	struct call *call;
	__u32 failed = 0;

	state->busy = 1;
	sp = to_number(state, sp);
	if (state->depth && !set.raw)
		failed = read_clock(state, before);

	if (push_call(state, probed ? bpf_get_attach_cookie(ctx) : set.nr_rows - 1, sp)) {
		call = top_call(state);
		for (__u32 i = 0; i < MAX_EVENTS && i < set.nr_events; i++) {
			call->start[i] = before[i];
			call->children[i] = 0;
		}
		failed |= set.raw ? read_clock(state, call->start) :
				    rewind_clock(state, before, NULL);
		call->uncounted |= failed;
	}
	barrier();
	state->busy = 0;
}

static __always_inline int on_entry(void *ctx, __u64 sp)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = bpf_task_storage_get(&tasks, task, NULL, 0);

	if (!state) {
		if (!is_followed(task))
			return 0;
		bpf_task_storage_get(&tasks, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
		/* The first lookup fills a cache, and must not be the exit program's. */
		state = bpf_task_storage_get(&tasks, task, NULL, 0);
	}

	/* If it is busy, this is an interrupt, and its exit will find it busy too. */
	if (!state || state->busy)
		count_lost(bpf_get_attach_cookie(ctx), true);
	else
		enter(state, ctx, sp, true);
	return 0;
}

static __always_inline __u64 significant_bits(__u64 value)
{
	__u64 bits = 0;

	/* Without a branch, which the verifier would multiply by the events. */
	for (int shift = 32; shift; shift /= 2) {
		__u64 high = value >> shift;

		barrier_var(high);
		high = -high >> 63;
		barrier_var(high);
		value >>= high * shift;
		bits += high * shift;
	}
	return bits + value;
}

static __always_inline void add_to_cell(const struct call *call, __u32 event, __u64 spent)
{
	__u32 key = (half * set.nr_rows + call->row) * set.nr_events + event;
	struct cell *cell = bpf_map_lookup_elem(&cells, &key);
	__u64 children = call->children[event], bucket;
	struct hist *hist;

	if (!cell)
		return;

	__sync_fetch_and_add(&cell->counted, 1);
	__sync_fetch_and_add(&cell->sum, spent);
	__sync_fetch_and_add(&cell->total, spent * !call->recursive);
	__sync_fetch_and_add(&cell->self, spent - children);
	if (spent > cell->max)
		cell->max = spent;
	if (~spent > cell->inverted_min)
		cell->inverted_min = ~spent;

	hist = set.hist ? bpf_map_lookup_elem(&hists, &key) : NULL;
	if (hist) {
		bucket = significant_bits(spent);
		__sync_fetch_and_add(&hist->buckets[bucket < HIST_BUCKETS ? bucket :
						    HIST_BUCKETS - 1], 1);
	}
}

/* A return has popped its address, if that was on the stack. */
static __always_inline bool is_return_of(const struct call *call, __u32 row, __u64 sp)
{
	return call->row == row && sp - call->sp <= sizeof(long);
}

/* Bring the call that is returning to the top.  Returns false if there is none. */
static __always_inline bool find_call(struct task_state *state, __u32 row, __u64 sp)
{
	bool found = false;

	if (is_return_of(top_call(state), row, sp))
		return true;

	for (__u32 i = 0; i < MAX_DEPTH && i < state->depth && !found; i++) {
		found = is_return_of(&state->calls[i], row, sp);
		barrier();
	}
	for (int i = 0; i < MAX_DEPTH && found && state->depth; i++) {
		if (is_return_of(top_call(state), row, sp))
			return true;
		drop_call(state);
	}
	return false;
}

static __always_inline void pop_call(struct task_state *state, const __u64 *now, __u32 failed,
				     const struct overhead *overhead)
{
	struct call *call = top_call(state), *caller;
	struct row *row = find_row(call->row);

	if (row)
		__sync_fetch_and_add(&row->calls, 1);
	call->uncounted |= failed;
	state->depth--;
	caller = top_call(state);

	for (__u32 i = 0; i < MAX_EVENTS && i < set.nr_events; i++) {
		__s64 spent = now[i] - call->start[i] - overhead->inner[i];

		/* The calibration is of the least cost, but can be out. */
		if (spent < (__s64)call->children[i])
			spent = call->children[i];
		if (!(call->uncounted >> i & 1))
			add_to_cell(call, i, spent);
		/* With no caller this is the last of the calls, which is not in use. */
		caller->children[i] += spent;
		barrier();
	}
	caller->uncounted |= call->uncounted;
}

static __always_inline int on_exit(void *ctx, __u64 sp, bool probed)
{
	struct task_state *state;
	struct overhead *overhead;
	__u64 now[MAX_EVENTS];
	__u32 failed, row;

	state = bpf_task_storage_get(&tasks, bpf_get_current_task_btf(), NULL, 0);
	if (!state || state->busy || !state->depth)
		return 0;

	state->busy = 1;
	sp = to_number(state, sp);
	failed = read_clock(state, now);
	row = probed ? bpf_get_attach_cookie(ctx) : set.nr_rows - 1;
	overhead = bpf_map_lookup_elem(&overheads, &row);

	if (overhead && find_call(state, row, sp)) {
		pop_call(state, now, failed, overhead);
		if (state->depth && !set.raw) {
			failed = rewind_clock(state, now, overhead->outer);
			top_call(state)->uncounted |= failed;
		}
	}
	barrier();
	state->busy = 0;
	return 0;
}

/*
 * While a trampoline's program is preempted, the kernel skips it for every other
 * task on that CPU.  One that may ask for the branches is not preempted.
 */
static __always_inline void forbid_preemption(void)
{
	if (set.unpreemptible && never)
		bpf_get_branch_snapshot(&no_branches, sizeof(no_branches), AT_PROBE);
}

/* A trampoline gives both of its programs the same context, on its stack. */
SEC("?fentry")
int trampoline_entry(void *ctx)
{
	forbid_preemption();
	return on_entry(ctx, (__u64)ctx);
}

SEC("?fexit")
int trampoline_exit(void *ctx)
{
	forbid_preemption();
	return on_exit(ctx, (__u64)ctx, true);
}

/* The other probes differ only in how they are attached; see lib/probes.c. */
SEC("?kprobe")
int kernel_entry(struct pt_regs___func *regs)
{
	return on_entry(regs, regs->sp);
}

SEC("?kprobe")
int kernel_exit(struct pt_regs___func *regs)
{
	return on_exit(regs, regs->sp, true);
}

SEC("?kprobe")
int user_entry(struct pt_regs___func *regs)
{
	return on_entry(regs, regs->sp);
}

SEC("?kprobe")
int user_exit(struct pt_regs___func *regs)
{
	return on_exit(regs, regs->sp, true);
}

/* Calibration runs these two itself, as a call in the last row around a probed one. */
SEC("?raw_tp")
int around_entry(void *ctx)
{
	struct task_state *state;

	state = bpf_task_storage_get(&tasks, bpf_get_current_task_btf(), NULL,
				     BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (state)
		enter(state, ctx, OUTERMOST_SP, false);
	return 0;
}

SEC("?raw_tp")
int around_exit(void *ctx)
{
	return on_exit(ctx, OUTERMOST_SP, false);
}

/* Never attached.  A test run of it calls bpf_fentry_test1(). */
SEC("?fentry/bpf_fentry_test1")
int trigger(void *ctx)
{
	return 0;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *ctx)
{
	struct task_state *prev = bpf_task_storage_get(&tasks, (void *)ctx[1], NULL, 0);
	struct task_state *next = bpf_task_storage_get(&tasks, (void *)ctx[2], NULL, 0);
	__u64 now[MAX_EVENTS];
	__u32 failed;

	/* Outside a call, a clock may jump. */
	if (!(prev && prev->depth) && !(next && next->depth))
		return 0;

	failed = read_counters(now);
	if (prev && prev->depth) {
		top_call(prev)->uncounted |= failed;
		for (__u32 i = 0; i < MAX_EVENTS && i < set.nr_events; i++)
			prev->at_switch[i] = now[i];
	}
	if (next && next->depth) {
		top_call(next)->uncounted |= failed;
		for (__u32 i = 0; i < MAX_EVENTS && i < set.nr_events; i++)
			next->offset[i] += next->at_switch[i] - now[i];
		next->switches++;
	}
	return 0;
}

/* The old program's calls will not return, and must not pass for recursion. */
SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *ctx)
{
	struct task_state *state = bpf_task_storage_get(&tasks, (void *)ctx[0], NULL, 0);
	__u32 user = 0;

	if (!state)
		return 0;

	for (; user < MAX_DEPTH && user < state->depth; user++) {
		if (!in_user_space(state->calls[user].sp))
			break;
		state->calls[user].row = NO_ROW;
	}
	if (user == state->depth)
		state->depth = 0;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
