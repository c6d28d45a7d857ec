// SPDX-License-Identifier: GPL-2.0
/*
 * Instructions per cycle for every process, from two counters per CPU.  At each
 * context switch, charge what they have advanced to the task that is leaving.
 *
 * Interrupts are charged to whichever task they hit, and a task that is still
 * running at the end is not charged for its last turn.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "task_ipc.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} cycles SEC(".maps"), instructions SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct counts);
} last_switch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_PROCESSES);
	__type(key, __u32);
	__type(value, struct process);
} processes SEC(".maps");

__u64 lost_turns;
long error;

static void charge_current(__u64 cycles, __u64 instructions)
{
	struct process fresh = { .pid = bpf_get_current_pid_tgid() >> 32 };
	struct process *process;

	/* The idle task is no process. */
	if (!fresh.pid)
		return;

	bpf_map_update_elem(&processes, &fresh.pid, &fresh, BPF_NOEXIST);
	process = bpf_map_lookup_elem(&processes, &fresh.pid);
	if (!process) {
		__sync_fetch_and_add(&lost_turns, 1);
		return;
	}

	/* Its other threads may be leaving other CPUs. */
	__sync_fetch_and_add(&process->counts.cycles, cycles);
	__sync_fetch_and_add(&process->counts.instructions, instructions);
	bpf_get_current_comm(process->comm, sizeof(process->comm));
}

SEC("raw_tp/sched_switch")
int on_switch(void *ctx)
{
	__s64 now_cycles = bpf_perf_event_read(&cycles, BPF_F_CURRENT_CPU);
	__s64 now_insns = bpf_perf_event_read(&instructions, BPF_F_CURRENT_CPU);
	struct counts *last;
	__u32 zero = 0;

	if (now_cycles < 0 || now_insns < 0) {
		error = now_cycles < 0 ? now_cycles : now_insns;
		return 0;
	}

	last = bpf_map_lookup_elem(&last_switch, &zero);
	if (!last)
		return 0;

	/* Nobody knows who ran before a CPU's first switch. */
	if (last->cycles)
		charge_current(now_cycles - last->cycles,
			       now_insns - last->instructions);
	last->cycles = now_cycles;
	last->instructions = now_insns;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
