/* SPDX-License-Identifier: GPL-2.0 */
/* The kfuncs of BPF_MAP_TYPE_PERF_EVENT_ARRAY, and which programs may call them. */
#ifndef _TRACE_BPF_PERF_KFUNC_H
#define _TRACE_BPF_PERF_KFUNC_H

#include <linux/bpf.h>
#include <linux/btf_ids.h>

int bpf_perf_event_read_batch(void *events__map, u64 flags, void *out, u32 out__sz);
int bpf_perf_event_sample_enable(void *events__map, u64 flags);
int bpf_perf_event_sample_disable(void *events__map, u64 flags);
int bpf_perf_event_sample_reset(void *events__map, u64 flags);

/*
 * @set is registered for BPF_PROG_TYPE_UNSPEC, so its filter sees every common
 * kfunc.  The rule is that of bpf_perf_event_read().
 */
static inline int bpf_perf_kfunc_filter(struct btf_id_set8 *set,
					const struct bpf_prog *prog, u32 id)
{
	if (!btf_id_set8_contains(set, id))
		return 0;

	return bpf_token_capable(prog->aux->token, CAP_PERFMON) ? 0 : -EACCES;
}

#endif /* _TRACE_BPF_PERF_KFUNC_H */
