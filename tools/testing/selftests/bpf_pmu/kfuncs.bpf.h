/* SPDX-License-Identifier: GPL-2.0 */
/* The kfuncs under test.  Weak, so that other programs load without them. */
#ifndef BPF_PMU_KFUNCS_BPF_H
#define BPF_PMU_KFUNCS_BPF_H

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

int bpf_perf_event_read_batch(void *map, __u64 flags, void *out,
			      __u32 size) __ksym __weak;
int bpf_perf_event_sample_enable(void *map, __u64 flags) __ksym __weak;
int bpf_perf_event_sample_disable(void *map, __u64 flags) __ksym __weak;
int bpf_perf_event_sample_reset(void *map, __u64 flags) __ksym __weak;

/* A sleepable program needs these to reach an array that is an inner map. */
void bpf_rcu_read_lock(void)
	__ksym;
void bpf_rcu_read_unlock(void)
	__ksym;

/* The type of a map. */
#define EVENT_ARRAY(slots, flags) struct {		\
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);	\
	__uint(max_entries, slots);			\
	__uint(map_flags, flags);			\
	__type(key, __u32);				\
	__type(value, __u32);				\
}

#endif /* BPF_PMU_KFUNCS_BPF_H */
