// SPDX-License-Identifier: GPL-2.0
/* Snapshots as of the probe, and the programs that get in their way. */
#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <linux/errno.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_pmu.h>
#include <bpf/bpf_tracing.h>

#include "arch.h"
#include "hold.h"
#include "snapshot.h"

__u32 thread;
__u32 rounds = 2 * ENTRIES;
int in_late;
bool late_is_held;
struct snapshot early_result, late_result, plain_result;

static __always_inline int is_test_thread(void)
{
	return (__u32)bpf_get_current_pid_tgid() == thread;
}

static __always_inline void take(struct snapshot *to, __u64 flags)
{
	to->ret = bpf_get_branch_snapshot(to->entries, sizeof(to->entries), flags);
}

static int idle(__u32 round, void *arg)
{
	return 0;
}

/* In a function of its own, as the flag must work from one. */
__noinline int take_late(void)
{
	take(&late_result, BPF_F_BRANCH_AT_PROBE);
	return 0;
}

/* Filter, and then fill the LBR several times over before the second snapshot. */
static __always_inline int late(void *ctx)
{
	if (!is_test_thread())
		return 0;

	take(&early_result, BPF_F_BRANCH_AT_PROBE);
	in_late = 1;
	bpf_loop(rounds, idle, NULL, 0);
	/* Others probe this helper. */
	bpf_get_current_uid_gid();
	in_late = 0;
	late_is_held = bpf_branch_snapshot_at_probe();
	return take_late();
}

#define PROBE_SET late
#include "probes.bpf.h"

SEC("?fexit/hrtimer_nanosleep")
int late_sleep_fexit(void *ctx)
{
	return late(ctx);
}

SEC("?kretprobe/hrtimer_nanosleep")
int late_sleep_kretprobe(void *ctx)
{
	return late(ctx);
}

SEC("?kretprobe.multi/hrtimer_nanosleep")
int late_sleep_kretprobe_multi(void *ctx)
{
	return late(ctx);
}

SEC("?fentry/vfs_write")
int late_write_fentry(void *ctx)
{
	return late(ctx);
}

SEC("?fexit/vfs_write")
int late_write_fexit(void *ctx)
{
	return late(ctx);
}

SEC("?kprobe/vfs_write")
int late_write_kprobe(void *ctx)
{
	return late(ctx);
}

SEC("?kretprobe/vfs_write")
int late_write_kretprobe(void *ctx)
{
	return late(ctx);
}

SEC("?kprobe.multi/vfs_write")
int late_write_kprobe_multi(void *ctx)
{
	return late(ctx);
}

SEC("?kretprobe.multi/vfs_write")
int late_write_kretprobe_multi(void *ctx)
{
	return late(ctx);
}

static __always_inline int plain(void *ctx)
{
	if (is_test_thread())
		take(&plain_result, 0);
	return 0;
}

#define PROBE_SET plain
#include "probes.bpf.h"

SEC("?fentry.s/" SYS_PREFIX "umask")
int plain_sleepable(void *ctx)
{
	return plain(ctx);
}

struct intruders intruders;
static struct snapshot scrap;

static __always_inline int intrude(__u64 flags)
{
	if (!in_late || !is_test_thread())
		return 0;

	take(&scrap, flags);
	if (scrap.ret == -EBUSY && !bpf_branch_snapshot_at_probe())
		intruders.refused++;
	else
		intruders.served++;
	return 0;
}

SEC("?fentry/bpf_get_current_uid_gid")
int nested_plain(void *ctx)
{
	return intrude(0);
}

SEC("?fexit/bpf_get_current_uid_gid")
int nested_flagged(void *ctx)
{
	return intrude(BPF_F_BRANCH_AT_PROBE);
}

SEC("?perf_event")
int in_nmi(void *ctx)
{
	return intrude(BPF_F_BRANCH_AT_PROBE);
}

__u64 loop_start, loop_end, fresh_samples, stale_samples;

/* A sample in the loop must have the loop's own branch, or the call, as newest. */
SEC("?perf_event")
int check_sample(struct bpf_perf_event_data *ctx)
{
	__u64 ip = PT_REGS_IP(&ctx->regs);
	struct perf_branch_entry newest = {};

	if (ip < loop_start || ip >= loop_end)
		return 0;

	bpf_read_branch_records(ctx, &newest, sizeof(newest), 0);
	if (newest.to >= loop_start && newest.to < loop_end)
		fresh_samples++;
	else
		stale_samples++;
	return 0;
}

__u64 stack[FRAMES];

/* Unwinds through the return address that a probe of the caller has replaced. */
SEC("?fentry/do_nanosleep")
int unwind(void *ctx)
{
	if (is_test_thread())
		bpf_get_stack(ctx, stack, sizeof(stack), 0);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
