/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPF_PMU_HOLD_H
#define BPF_PMU_HOLD_H

#define FRAMES	32

/* What programs that fired inside a hold got from their snapshots. */
struct intruders {
	__u64 refused;
	__u64 served;
};

#endif /* BPF_PMU_HOLD_H */
