/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of gate.bpf.c that knows how the kernel runs its probes: where their trampoline is, and
 * when the one that ends a region will be skipped.
 *
 * The kernel skips a program while its recursion guard is held on that CPU, and a task can be
 * preempted with one: inside a program that lacks BPF_F_NO_PREEMPT, which holds that program's
 * own, or inside bpf(2), which holds the one that kprobes and most tracepoints share.  Nothing
 * runs in place of a skipped program, so the gate would stay open.  But what other tasks hold
 * changes only at a context switch.  So the guards are read there, and no region is begun or
 * resumed while they are held.
 */
#ifndef PERF_UTIL_BPF_SKEL_GATE_KERNEL_BPF_H
#define PERF_UTIL_BPF_SKEL_GATE_KERNEL_BPF_H

struct file___gate {
	void *private_data;
} __attribute__((preserve_access_index));

struct fdtable___gate {
	struct file___gate **fd;
} __attribute__((preserve_access_index));

struct files_struct___gate {
	struct fdtable___gate *fdt;
} __attribute__((preserve_access_index));

struct bpf_prog___gate {
	void *active;
} __attribute__((preserve_access_index));

struct bpf_array___gate {
	void *pptrs[1];
} __attribute__((preserve_access_index));

struct bpf_tramp_image___gate {
	void *image;
	int size;
} __attribute__((preserve_access_index));

struct bpf_trampoline___gate {
	struct bpf_tramp_image___gate *cur_image;
} __attribute__((preserve_access_index));

struct bpf_tracing_link___gate {
	struct bpf_trampoline___gate *trampoline;
} __attribute__((preserve_access_index));

struct bpf_link_info___gate {
	struct {
		struct {
			__u64 missed;
		} kprobe;
	} perf_event;
} __attribute__((preserve_access_index));

struct pt_regs___gate_arm64 {
	__u64 regs[31];
} __attribute__((preserve_access_index));

/* The per-CPU addresses of the end programs' own guards, and of this CPU's struct cpu_state. */
__u64 own_guards[GATE_MAX_ENDS], cpu_state_address;

__u64 trampoline_start, trampoline_size;

/* The verifier does no arithmetic on most pointers, but does on a copy of one. */
static __u64 address_of(void *pointer)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), &pointer);
	return address;
}

/* The program or link behind a file descriptor of perf, the current task. */
static void *object_of(__u32 fd)
{
	struct task_struct___gate *perf = (void *)bpf_get_current_task();
	struct file___gate **files = BPF_CORE_READ(perf, files, fdt, fd), *file = NULL;

	bpf_probe_read_kernel(&file, sizeof(file), files + fd);
	return BPF_CORE_READ(file, private_data);
}

/* perf runs this once, with the file descriptors of the end programs. */
SEC("raw_tp")
int find_guards(__u64 *ctx)
{
	struct bpf_array___gate *array = (void *)address_of(&cpus);
	struct bpf_prog___gate *first = object_of(ctx[0]), *second = object_of(ctx[1]);

	own_guards[0] = (__u64)BPF_CORE_READ(first, active);
	own_guards[1] = (__u64)BPF_CORE_READ(second, active);
	return bpf_core_read(&cpu_state_address, sizeof(cpu_state_address), &array->pptrs);
}

/* perf runs this with a link's file descriptor.  The trampoline moves if others attach to it. */
SEC("raw_tp")
int find_trampoline(__u64 *ctx)
{
	struct bpf_tracing_link___gate *link = object_of(ctx[0]);
	struct bpf_tramp_image___gate *image = BPF_CORE_READ(link, trampoline, cur_image);

	trampoline_start = (__u64)BPF_CORE_READ(image, image);
	/* Before Linux 6.8 it had a page to itself. */
	trampoline_size = bpf_core_field_exists(image->size) ? BPF_CORE_READ(image, size) : 4096;
	return 0;
}

/* Linux has counted the skips of kprobes and tracepoints since it got this field, in 6.7. */
SEC("raw_tp")
int counts_skips(void *ctx)
{
	struct bpf_link_info___gate *info = NULL;

	return bpf_core_field_exists(info->perf_event.kprobe.missed);
}

/* A CPU's copies of all per-CPU variables are at one distance from their addresses. */
static __u32 holders_of(__u64 guard, struct cpu_state *cpu)
{
	void *copy = (void *)(guard + address_of(cpu) - cpu_state_address);
	__u32 count = 0;

	bpf_probe_read_kernel(&count, sizeof(count), copy);
	return count;
}

/* @own says whether the calling program itself holds the shared guard. */
static __noinline bool ends_are_blocked(struct cpu_state *cpu, bool own)
{
	if (set.shared_guard && holders_of(set.shared_guard, cpu) > own)
		return true;

	return set.own_guards && holders_of(own_guards[0], cpu) && holders_of(own_guards[1], cpu);
}

static __always_inline bool ends_can_be_blocked(void)
{
	return set.shared_guard || set.own_guards;
}

/* For the beginning of a region.  The holder can have been this task, which has let go. */
static __always_inline bool end_will_be_skipped(struct cpu_state *cpu)
{
	if (!ends_can_be_blocked() || !cpu->ends_blocked)
		return false;

	return ends_are_blocked(cpu, set.begin_shares_guard);
}

/*
 * A kretprobe has room for only so many calls at once, and lets the others return unseen.  It
 * has had its turn before the kprobe that calls this.
 */
static bool return_is_probed(struct pt_regs___gate *regs)
{
	struct pt_regs___gate_arm64 *arm64 = (void *)regs;
	__u64 address = 0;

	if (!set.return_probe)
		return true;

	if (bpf_core_field_exists(arm64->regs))
		bpf_core_read(&address, sizeof(address), &arm64->regs[30]);
	else if (bpf_core_field_exists(regs->sp))
		bpf_probe_read_kernel(&address, sizeof(address), (void *)regs->sp);
	return address == set.return_probe;
}

#endif /* PERF_UTIL_BPF_SKEL_GATE_KERNEL_BPF_H */
