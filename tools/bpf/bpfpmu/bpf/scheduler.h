/* SPDX-License-Identifier: GPL-2.0 */
/* How to know the callees of __schedule(), which has no probe itself. */
#ifndef BPFPMU_BPF_SCHEDULER_H
#define BPFPMU_BPF_SCHEDULER_H

/* The first of them, and the last unless it has chosen the same task. */
#define SWITCH_BEGINS	"rcu_note_context_switch"
#define SWITCH_ENDS	"finish_task_switch"

/* Their frames are this close, and those of its caller's callees are further up. */
#define SAME_CALLER	96

#endif /* BPFPMU_BPF_SCHEDULER_H */
