// SPDX-License-Identifier: GPL-2.0
/* Branch snapshots, on request and from awkward places. */
#include <linux/bpf.h>
#include <linux/errno.h>
#include <bpf/bpf_helpers.h>

#include "arch.h"
#include "snapshot.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} counter SEC(".maps");

__u32 thread;
__u32 size;
__u64 flags;
struct snapshot snapshot;

static __always_inline int is_test_thread(void)
{
	return (__u32)bpf_get_current_pid_tgid() == thread;
}

/* With the size and flags that the test asks for. */
SEC("?fentry/" SYS_PREFIX "getpgid")
int in_getpgid(void *ctx)
{
	__u64 bytes = size;

	if (is_test_thread() && bytes <= sizeof(snapshot.entries))
		snapshot.ret = bpf_get_branch_snapshot(snapshot.entries, bytes, flags);
	return 0;
}

struct disturbance disturbance;
static struct perf_branch_entry first[ENTRIES], second[ENTRIES];

static __always_inline int differ(void)
{
	for (int i = 0; i < ENTRIES; i++) {
		if (first[i].from != second[i].from)
			return 1;
	}
	return 0;
}

/* Where the PMU is disabled, a count of kernel instructions stands still. */
static __always_inline void snapshot_while_disabled(void)
{
	__u64 before = bpf_perf_event_read(&counter, 0);

	if (bpf_get_branch_snapshot(snapshot.entries, sizeof(snapshot.entries), 0) > 0)
		disturbance.snapshots++;
	if (bpf_perf_event_read(&counter, 0) != before)
		disturbance.counted++;
}

SEC("?perf_event")
int in_overflow(void *ctx)
{
	bpf_read_branch_records(ctx, first, sizeof(first), 0);
	snapshot_while_disabled();
	bpf_read_branch_records(ctx, second, sizeof(second), 0);
	disturbance.overwritten += differ();
	return 0;
}

/* perf_pmu_disable() is in force, and has stopped the LBR too. */
SEC("?fentry/x86_pmu_start")
int in_pmu_start(void *ctx)
{
	if (!is_test_thread())
		return 0;

	bpf_get_branch_snapshot(first, sizeof(first), 0);
	snapshot_while_disabled();
	bpf_get_branch_snapshot(second, sizeof(second), 0);
	disturbance.recorded += differ();
	return 0;
}

__u64 nmis, busy_nmis;
static struct perf_branch_entry nested[2];

SEC("?perf_event")
int interrupter(void *ctx)
{
	nmis++;
	if (bpf_get_branch_snapshot(nested, sizeof(nested), 0) == -EBUSY)
		busy_nmis++;
	return 0;
}

__u64 nmis_before_stop, nmis_after_stop;

/* Fill the LBR with one branch, take a snapshot, and say where NMIs fell. */
SEC("?raw_tp")
int after_loop(void *ctx)
{
	__u64 all = nmis, busy = busy_nmis;

	asm volatile("r1 = %[rounds]; 1: r1 += -1; if r1 != 0 goto 1b"
		     : : [rounds] "i" (ENTRIES) : "r1", "memory");
	snapshot.ret = bpf_get_branch_snapshot(snapshot.entries,
					       sizeof(snapshot.entries), 0);

	nmis_after_stop = busy_nmis - busy;
	nmis_before_stop = nmis - all - nmis_after_stop;
	return 0;
}

__u64 sources_of_branches, other_sources;

static __always_inline int is_branch(const __u8 *code)
{
	/* CS or DS, with which a patched retpoline is padded, and then REX */
	for (int i = 0; i < 4; i++)
		code += code[0] == 0x2e || code[0] == 0x3e;
	code += (code[0] & 0xf0) == 0x40;

	if (code[0] == 0x0f)
		return (code[1] & 0xf0) == 0x80;
	if (code[0] == 0xff)
		return (code[1] & 0x38) == 0x10 || (code[1] & 0x38) == 0x20;
	return (code[0] & 0xf0) == 0x70 || code[0] == 0xc3 || code[0] == 0xe8 ||
	       code[0] == 0xe9 || code[0] == 0xeb;
}

static long check_source(__u64 i, void *arg)
{
	static __u8 code[8];

	if (i >= ENTRIES || bpf_probe_read_kernel(code, sizeof(code), (void *)first[i].from))
		return 1;
	if (is_branch(code))
		sources_of_branches++;
	else
		other_sources++;
	return 0;
}

/* This function has callers all over the kernel. */
SEC("?fentry/kmem_cache_free")
int all_over(void *ctx)
{
	if (is_test_thread() && bpf_get_branch_snapshot(first, sizeof(first), 0) > 0)
		bpf_loop(ENTRIES, check_source, NULL, 0);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
