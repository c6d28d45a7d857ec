/* SPDX-License-Identifier: GPL-2.0 */
/* The ids of tasks, as the user's PID namespace has them. */
#ifndef BPFPMU_BPF_PIDS_BPF_H
#define BPFPMU_BPF_PIDS_BPF_H

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

#define MAX_PID_LEVEL	32

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct task_struct___ids {
	struct task_struct___ids *group_leader;
	struct pid *thread_pid;
	int pid;
};

#pragma clang attribute pop

/*
 * @namespace is from own_pid_namespace().  Returns -1 for a task that has no id there, as one
 * that has been reaped has not.
 */
static int visible_id(void *of, __u32 namespace)
{
	struct task_struct___ids *task = of;
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	unsigned int depth = BPF_CORE_READ(pid, level);

	if (!namespace)
		return BPF_CORE_READ(task, pid);

	for (unsigned int level = 0; level <= MAX_PID_LEVEL && level <= depth; level++) {
		struct upid *id = (void *)pid + bpf_core_field_offset(struct pid, numbers) +
				  level * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(id, ns, ns.inum) == namespace)
			return BPF_CORE_READ(id, nr);
	}
	return -1;
}

#endif /* BPFPMU_BPF_PIDS_BPF_H */
