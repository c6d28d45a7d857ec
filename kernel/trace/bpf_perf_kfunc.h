/* SPDX-License-Identifier: GPL-2.0 */
/* The kfuncs of BPF_MAP_TYPE_PERF_EVENT_ARRAY, and which programs may call them. */
#ifndef _TRACE_BPF_PERF_KFUNC_H
#define _TRACE_BPF_PERF_KFUNC_H

#include <linux/bpf_verifier.h>
#include <linux/btf_ids.h>

int bpf_perf_event_read_batch(void *events__map, u64 flags, void *out, u32 out__sz);
int bpf_perf_event_sample_enable(void *events__map, u64 flags);
int bpf_perf_event_sample_disable(void *events__map, u64 flags);
int bpf_perf_event_sample_reset(void *events__map, u64 flags);

/*
 * Raw tracepoints have no kfunc hook of their own, so @set is registered for
 * BPF_PROG_TYPE_UNSPEC, and its filter sees every common kfunc.  The types that
 * it admits all need CAP_PERFMON.
 */
static inline int bpf_perf_kfunc_filter(struct btf_id_set8 *set,
					const struct bpf_prog *prog, u32 id)
{
	if (!btf_id_set8_contains(set, id))
		return 0;

	switch (resolve_prog_type(prog)) {
	case BPF_PROG_TYPE_KPROBE:
	case BPF_PROG_TYPE_PERF_EVENT:
	case BPF_PROG_TYPE_RAW_TRACEPOINT:
	case BPF_PROG_TYPE_RAW_TRACEPOINT_WRITABLE:
	case BPF_PROG_TYPE_TRACEPOINT:
	case BPF_PROG_TYPE_TRACING:
		return 0;
	default:
		return -EACCES;
	}
}

#endif /* _TRACE_BPF_PERF_KFUNC_H */
