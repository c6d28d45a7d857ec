/* SPDX-License-Identifier: GPL-2.0 */
/* BPF_F_BRANCH_AT_PROBE, which the headers of a tree without it lack. */
#ifndef BPFPMU_BPF_AT_PROBE_H
#define BPFPMU_BPF_AT_PROBE_H

#define AT_PROBE	0x40000000

#endif /* BPFPMU_BPF_AT_PROBE_H */
