/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TASK_IPC_H
#define TASK_IPC_H

#define MAX_PROCESSES	4096

struct counts {
	__u64 cycles;
	__u64 instructions;
};

struct process {
	struct counts counts;
	__u32 pid;
	char comm[16];
};

#endif /* TASK_IPC_H */
