/* SPDX-License-Identifier: GPL-2.0 */
/* The flags for a snapshot as of the probe: none, in a tree whose probes cannot take one. */
#ifndef BPFPMU_BPF_AT_PROBE_H
#define BPFPMU_BPF_AT_PROBE_H

#include <bpf/bpf_pmu.h>

#ifdef BPF_F_BRANCH_AT_PROBE
#define AT_PROBE	BPF_F_BRANCH_AT_PROBE
#else
#define AT_PROBE	0
#endif

#endif /* BPFPMU_BPF_AT_PROBE_H */
