/* SPDX-License-Identifier: GPL-2.0 */
/* For the parts of pmu_bench that measure each kind of probe. */
#ifndef BPF_PMU_BENCH_PROBES_H
#define BPF_PMU_BENCH_PROBES_H

#include "bench.h"
#include "probes.h"

/* As LOAD(), with the programs of the PROBE_SET @set. */
#define LOAD_SET(name, set) ({					\
	struct name##_bpf *__skel = name##_bpf__open();		\
								\
	load_set(__skel ? __skel->skeleton : NULL, set);	\
	__skel;							\
})

void load_set(struct bpf_object_skeleton *skel, const char *set);

struct bpf_link *attach_probe(struct bpf_object *obj, const char *set,
			      const struct probe_kind *kind);

/* Print what each probe of @set adds to a hit. */
void report_hits(struct bpf_object *obj, const char *set);

#endif /* BPF_PMU_BENCH_PROBES_H */
