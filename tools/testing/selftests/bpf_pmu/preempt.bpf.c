// SPDX-License-Identifier: GPL-2.0
/* On each kind of probe, a program that is slow for one thread and counts for another. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "arch.h"

__u32 slow_thread, rival_thread;
__u64 slow_ns;
int in_slow_run;
__u64 slow_runs, rival_runs;

static int until_late(__u32 round, __u64 *deadline)
{
	return bpf_ktime_get_ns() >= *deadline;
}

static __always_inline int count(void *ctx)
{
	__u32 thread = bpf_get_current_pid_tgid();

	if (thread == rival_thread)
		rival_runs++;
	if (thread == slow_thread) {
		__u64 deadline = bpf_ktime_get_ns() + slow_ns;

		in_slow_run = 1;
		bpf_loop(1 << 23, until_late, &deadline, 0);
		in_slow_run = 0;
		slow_runs++;
	}
	return 0;
}

#define PROBE_SET count
#include "probes.bpf.h"

SEC("?fmod_ret/" SYS_PREFIX "umask")
int count_fmod_ret(void *ctx)
{
	return count(ctx);
}

SEC("?tp_btf/task_rename")
int count_tp_btf(void *ctx)
{
	return count(ctx);
}

SEC("?tp/syscalls/sys_enter_umask")
int count_system_call(void *ctx)
{
	return count(ctx);
}

SEC("?fentry.s/" SYS_PREFIX "umask")
int sleepable(void *ctx)
{
	return 0;
}

SEC("?iter/task")
int iterator(void *ctx)
{
	return 0;
}

SEC("?perf_event")
int overflow(void *ctx)
{
	return 0;
}

SEC("?socket")
int socket_filter(void *ctx)
{
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
