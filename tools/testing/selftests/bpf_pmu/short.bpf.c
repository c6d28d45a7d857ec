// SPDX-License-Identifier: GPL-2.0
/* Reads whose checks the verifier may drop, and reads that only look like them. */
#include "arch.h"
#include "kfuncs.bpf.h"

EVENT_ARRAY(1024, 0) large SEC(".maps");

EVENT_ARRAY(1, 0) small SEC(".maps");

EVENT_ARRAY(1024, 0) template SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, typeof(template));
} outer SEC(".maps");

__s64 last_slot, beyond, empty, unknown_flag, this_cpu, this_cpu_of_small, of_inner;

SEC("raw_tp")
int constants(void *ctx)
{
	__u32 zero = 0;
	void *inner = bpf_map_lookup_elem(&outer, &zero);

	last_slot = bpf_perf_event_read(&large, 1023);
	beyond = bpf_perf_event_read(&large, 1024);
	empty = bpf_perf_event_read(&large, 1022);
	unknown_flag = bpf_perf_event_read(&large, 1ULL << 32 | 1023);
	this_cpu = bpf_perf_event_read(&large, BPF_F_CURRENT_CPU);
	this_cpu_of_small = bpf_perf_event_read(&small, BPF_F_CURRENT_CPU);
	if (inner)
		of_inner = bpf_perf_event_read(inner, 1023);
	return 0;
}

__u64 jump;
__s64 after_jump_to_call, after_jump_past_map;

/* The instructions right before each call are not the only way to it. */
SEC("raw_tp")
int merges(void *ctx)
{
	asm volatile("	r1 = %[large] ll; r2 = 5000\n"
		     "	if %[jump] != 0 goto 1f\n"
		     "	r1 = %[large] ll; r2 = 1023\n"
		     "1:	call %[read]\n"
		     "	%[first] = r0\n"
		     "	r1 = %[small] ll\n"
		     "	if %[jump] != 0 goto 2f\n"
		     "	r1 = %[large] ll\n"
		     "2:	r2 = 1023; call %[read]\n"
		     "	%[second] = r0\n"
		     : [first] "=&r" (after_jump_to_call), [second] "=&r" (after_jump_past_map)
		     : [jump] "r" (jump), [large] "i" (&large), [small] "i" (&small),
		       [read] "i" (BPF_FUNC_perf_event_read)
		     : "r0", "r1", "r2", "r3", "r4", "r5");
	return 0;
}

__u32 thread;
__u64 reads, falls;

/* Preemptible, and long enough to be preempted in the middle of a read. */
SEC("?fentry/" SYS_PREFIX "getpgid")
int many_reads(void *ctx)
{
	__s64 last = 0;

	if ((__u32)bpf_get_current_pid_tgid() != thread)
		return 0;

	for (int i = 0; i < 1000; i++) {
		__s64 now = bpf_perf_event_read(&large, 1023);

		falls += (__u64)(now - last) >= 1ULL << 40;
		last = now;
	}
	reads += 1000;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
