/* SPDX-License-Identifier: GPL-2.0 */
/* The code of known length that the checks count. */
#ifndef BPFPMU_SELFTEST_CODE_H
#define BPFPMU_SELFTEST_CODE_H

#define LOOP_NAME			"bpfpmu_known_loop"
#define LOOP_INSTRUCTIONS(rounds)	(2LL * (rounds) + 2)
#define LOOP_BRANCHES(rounds)		((rounds) + 1LL)

/* The snapshots are taken as this returns. */
#define PROBED_FUNCTION	"__x64_sys_getpgid"

/* The calls that --spin makes. */
#define SPIN_CALLS	100

void bpfpmu_known_loop(unsigned long rounds);

/* Its one conditional branch, and where that goes. */
extern const char known_loop_branch[], known_loop_head[];

#endif /* BPFPMU_SELFTEST_CODE_H */
