/* SPDX-License-Identifier: GPL-2.0 */
/* The checks.  Each adds rows to the report, for the CPU that this thread keeps to. */
#ifndef BPFPMU_SELFTEST_CHECKS_H
#define BPFPMU_SELFTEST_CHECKS_H

/* These three need the rig. */
void check_reads(void);
void check_snapshots(void);
void check_gates(void);

void check_commands(void);

#endif /* BPFPMU_SELFTEST_CHECKS_H */
