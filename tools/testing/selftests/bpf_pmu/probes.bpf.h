/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One program for each kind of probe in probes.h.  With PROBE_SET defined as the
 * function f, including this gives f_fentry, f_fexit and so on, which call it.
 */
#include "arch.h"

#define PASTE(a, b)	a##b
#define JOIN(a, b)	PASTE(a, b)
#define NAME(kind)	JOIN(PROBE_SET, _##kind)

SEC("?fentry/" SYS_PREFIX "umask")
int NAME(fentry)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?fexit/" SYS_PREFIX "umask")
int NAME(fexit)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?kprobe/" SYS_PREFIX "umask")
int NAME(kprobe)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?kretprobe/" SYS_PREFIX "umask")
int NAME(kretprobe)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?kprobe.multi/" SYS_PREFIX "umask")
int NAME(kprobe_multi)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?kretprobe.multi/" SYS_PREFIX "umask")
int NAME(kretprobe_multi)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?raw_tp/task_rename")
int NAME(raw_tracepoint)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?tp/task/task_rename")
int NAME(tracepoint)(void *ctx)
{
	return PROBE_SET(ctx);
}

#undef PROBE_SET
