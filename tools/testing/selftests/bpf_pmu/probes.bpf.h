/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One program for each kind of probe in probes.h.  With PROBE_SET defined as the
 * function f, including this gives f_fentry, f_fexit and so on, which call it.
 */
#include <stdbool.h>

#include "arch.h"

#define PASTE(a, b)	a##b
#define JOIN(a, b)	PASTE(a, b)
#define NAME(kind)	JOIN(PROBE_SET, _##kind)

/* It had no argument at first.  libbpf resolves whichever of these fits the kernel. */
bool bpf_session_is_return(void *ctx) __ksym __weak;
bool bpf_session_is_return___no_context(void)
	__ksym __weak;

/* A session's program runs at both ends of a call.  The wanted one takes no jump. */
#define SESSION_IS_AT(at_return)						\
	__builtin_expect((bpf_ksym_exists(bpf_session_is_return) ?		\
			  bpf_session_is_return(ctx) :				\
			  bpf_session_is_return___no_context()) == (at_return), 1)
#define SESSION_ENTRY	0
#define SESSION_RETURN	1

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

SEC("?kprobe.session/" SYS_PREFIX "umask")
int NAME(kprobe_session)(void *ctx)
{
	return SESSION_IS_AT(SESSION_ENTRY) ? PROBE_SET(ctx) : 0;
}

SEC("?kprobe.session/" SYS_PREFIX "umask")
int NAME(kprobe_session_return)(void *ctx)
{
	return SESSION_IS_AT(SESSION_RETURN) ? PROBE_SET(ctx) : 0;
}

SEC("?fsession/" SYS_PREFIX "umask")
int NAME(fsession)(void *ctx)
{
	return SESSION_IS_AT(SESSION_ENTRY) ? PROBE_SET(ctx) : 0;
}

SEC("?fsession/" SYS_PREFIX "umask")
int NAME(fsession_return)(void *ctx)
{
	return SESSION_IS_AT(SESSION_RETURN) ? PROBE_SET(ctx) : 0;
}

SEC("?fentry.multi/" SYS_PREFIX "umask")
int NAME(fentry_multi)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?fexit.multi/" SYS_PREFIX "umask")
int NAME(fexit_multi)(void *ctx)
{
	return PROBE_SET(ctx);
}

SEC("?fsession.multi/" SYS_PREFIX "umask")
int NAME(fsession_multi)(void *ctx)
{
	return SESSION_IS_AT(SESSION_ENTRY) ? PROBE_SET(ctx) : 0;
}

SEC("?fsession.multi/" SYS_PREFIX "umask")
int NAME(fsession_multi_return)(void *ctx)
{
	return SESSION_IS_AT(SESSION_RETURN) ? PROBE_SET(ctx) : 0;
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
