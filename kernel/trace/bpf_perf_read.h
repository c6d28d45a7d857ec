/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TRACE_BPF_PERF_READ_H
#define _TRACE_BPF_PERF_READ_H

#include <linux/bpf.h>

extern const struct bpf_func_proto bpf_perf_event_read_proto;
extern const struct bpf_func_proto bpf_perf_event_read_value_proto;

int bpf_perf_read_slow(struct bpf_map *map, u64 flags, u64 *value, u64 *enabled,
		       u64 *running);

#endif /* _TRACE_BPF_PERF_READ_H */
