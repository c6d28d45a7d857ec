/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPF_PMU_TYPES_H
#define BPF_PMU_TYPES_H

struct outcome {
	__s64 count;
	struct bpf_perf_event_value value;
	struct bpf_perf_event_reading reading;
	int gate;
};

#endif /* BPF_PMU_TYPES_H */
