/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which tasks a command is about.
 *
 * The mark is in task storage, so it needs no ids, which differ between namespaces
 * and are reused, and it goes away with its task.
 */
#ifndef BPFPMU_BPF_FOLLOW_BPF_H
#define BPFPMU_BPF_FOLLOW_BPF_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bpf/follow.h"

struct task_struct {
	struct task_struct *group_leader;
} __attribute__((preserve_access_index));

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u32);
} followed SEC(".maps");

struct follow follow SEC(".data.follow");

/* User space can mark only a process, so its older threads go by their leader. */
static __always_inline bool is_marked(struct task_struct *task)
{
	__u32 *mark = bpf_task_storage_get(&followed, task, NULL, 0);

	if (!mark)
		mark = bpf_task_storage_get(&followed, task->group_leader, NULL, 0);
	return mark && *mark == FOLLOW_NOW;
}

static __always_inline bool is_followed(struct task_struct *task)
{
	return follow.started && (follow.all_tasks || is_marked(task));
}

static __always_inline bool on_wanted_cpu(void)
{
	return !follow.skip_cpu[bpf_get_smp_processor_id() % FOLLOW_MAX_CPUS];
}

SEC("tp_btf/sched_process_fork")
int follow_fork(__u64 *ctx)
{
	__u32 mark = FOLLOW_NOW;

	if (!follow.all_tasks && is_marked((void *)ctx[0]) &&
	    !bpf_task_storage_get(&followed, (void *)ctx[1], &mark,
				  BPF_LOCAL_STORAGE_GET_F_CREATE))
		__sync_fetch_and_add(&follow.tasks_missed, 1);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int follow_exec(__u64 *ctx)
{
	__u32 *mark = bpf_task_storage_get(&followed, (void *)ctx[0], NULL, 0);

	if (mark)
		*mark = FOLLOW_NOW;
	return 0;
}

#endif /* BPFPMU_BPF_FOLLOW_BPF_H */
