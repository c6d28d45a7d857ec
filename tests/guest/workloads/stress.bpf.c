// SPDX-License-Identifier: GPL-2.0
/* Every call of the series, from every kind of context. */
#include <stdbool.h>
#include <linux/errno.h>
#include <linux/perf_event.h>

#include "arch.h"
#include "kfuncs.bpf.h"
#include "stress.h"

#define ENTRY_SIZE	((long)sizeof(struct perf_branch_entry))

/* An event for each CPU, which stays for as long as that is online. */
EVENT_ARRAY(MAX_CPUS, 0) steady SEC(".maps");

/* What is in these comes and goes. */
EVENT_ARRAY(SLOTS, 0) churned SEC(".maps");

EVENT_ARRAY(SLOTS, BPF_F_SAMPLE_GATE | BPF_F_GATE_PARK) gated SEC(".maps");

struct tally tallies[MAX_CPUS][NR_SITES];
struct faults faults;

static __always_inline bool is_read_result(long result)
{
	return result >= 0 || result == -ENOENT || result == -EINVAL || result == -EBUSY;
}

static __always_inline void read_steady(struct tally *tally)
{
	long count = bpf_perf_event_read(&steady, BPF_F_CURRENT_CPU);
	struct bpf_perf_event_value now;

	if (count < 0 || bpf_perf_event_read_value(&steady, BPF_F_CURRENT_CPU, &now, sizeof(now)))
		return;

	if ((__u64)count < tally->last.counter || now.counter < (__u64)count)
		faults.count_fell++;
	if (now.running > now.enabled)
		faults.time_fell++;
	tally->last = now;
	tally->reads++;
}

static __always_inline int work(enum site site, __u64 snapshot_flags)
{
	struct tally *tally = &tallies[bpf_get_smp_processor_id() % MAX_CPUS][site];
	struct bpf_perf_event_reading readings[4];
	struct perf_branch_entry entries[4];
	__u32 random = bpf_get_prandom_u32();
	__u64 gate = random & 0x100 ? BPF_F_WHOLE_MAP : random % SLOTS;
	long ret;

	ret = bpf_get_branch_snapshot(entries, sizeof(entries), snapshot_flags);
	if (ret > 0 && !((__u64)ret % ENTRY_SIZE) && entries[0].from)
		tally->snapshots++;
	else if (ret && ret != -ENOENT && ret != -EBUSY)
		faults.odd_snapshot++;

	read_steady(tally);
	if (!is_read_result(bpf_perf_event_read(&churned, random % SLOTS)) ||
	    !is_read_result(bpf_perf_event_read(&churned, 3)) ||
	    !is_read_result(bpf_perf_event_read_batch(&churned, random % (SLOTS - 3), readings,
						      sizeof(readings))))
		faults.odd_read++;

	/* Seldom, so that the events have time to park. */
	if (random >> 24 > 3)
		return 0;

	ret = bpf_perf_event_sample_enable(&gated, gate);
	if (!ret) {
		tally->gates++;
		ret = bpf_perf_event_sample_disable(&gated, gate);
	}
	/* A slot's event can have been replaced or reset between the two. */
	if (ret && (gate == BPF_F_WHOLE_MAP || (ret != -ENOENT && ret != -EALREADY)))
		faults.odd_gate++;

	/* Only a slot, so that the map's count must always balance. */
	ret = random & 0xe00 ? 0 : bpf_perf_event_sample_reset(&gated, random % SLOTS);
	if (ret < 0 && ret != -ENOENT)
		faults.odd_gate++;
	return 0;
}

SEC("fentry/__task_pid_nr_ns")
int in_fentry(void *ctx)
{
	return work(FENTRY, 0);
}

SEC("fexit/__task_pid_nr_ns")
int in_fexit(void *ctx)
{
	return work(FEXIT, BPF_F_BRANCH_AT_PROBE);
}

SEC("ksyscall/getppid")
int in_kprobe(void *ctx)
{
	return work(KPROBE, BPF_F_BRANCH_AT_PROBE);
}

SEC("kretsyscall/getppid")
int in_kretprobe(void *ctx)
{
	return work(KRETPROBE, BPF_F_BRANCH_AT_PROBE);
}

/* No RCU read section keeps a slot alive for this one. */
SEC("fentry.s/" SYS_PREFIX "getpgid")
int in_sleepable(void *ctx)
{
	return work(SLEEPABLE, 0);
}

SEC("raw_tp/sched_switch")
int in_switch(void *ctx)
{
	return work(SWITCH, BPF_F_BRANCH_AT_PROBE);
}

SEC("perf_event")
int in_irq(void *ctx)
{
	return work(IRQ, 0);
}

SEC("perf_event")
int in_nmi(void *ctx)
{
	return work(NMI, 0);
}

char LICENSE[] SEC("license") = "GPL";
