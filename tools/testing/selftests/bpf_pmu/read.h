/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPF_PMU_READ_H
#define BPF_PMU_READ_H

#include "pace.h"

#define SLOTS	1024

/* No test counts this much between two reads. */
#define LEAP	100000000000ULL

struct reading {
	__s64 count;				/* bpf_perf_event_read() */
	long err;				/* ..._value(), just after */
	struct bpf_perf_event_value value;
};

struct watch {
	struct bpf_perf_event_value last;
	__u64 reads;
	struct pace pace;
	__u64 count_fell;
	__u64 count_leapt;
	__u64 time_fell;
	__u64 disagreed;
};

#endif /* BPF_PMU_READ_H */
