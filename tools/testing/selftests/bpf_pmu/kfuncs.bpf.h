/* SPDX-License-Identifier: GPL-2.0 */
/* The kfuncs under test, and the map that they take. */
#ifndef BPF_PMU_KFUNCS_BPF_H
#define BPF_PMU_KFUNCS_BPF_H

#include <bpf/bpf_pmu.h>

/* The type of a map. */
#define EVENT_ARRAY(slots, flags) struct {		\
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);	\
	__uint(max_entries, slots);			\
	__uint(map_flags, flags);			\
	__type(key, __u32);				\
	__type(value, __u32);				\
}

#endif /* BPF_PMU_KFUNCS_BPF_H */
