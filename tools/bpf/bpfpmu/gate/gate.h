/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPFPMU_GATE_GATE_H
#define BPFPMU_GATE_GATE_H

enum gate_action { GATE_ENABLE, GATE_DISABLE, GATE_RESET, NR_GATE_ACTIONS };

/* The context of the program. */
struct gate_request {
	__u64 action;
	__u64 flags;
};

#endif /* BPFPMU_GATE_GATE_H */
