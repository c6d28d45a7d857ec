/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TRACE_BPF_BRANCH_SNAPSHOT_H
#define _TRACE_BPF_BRANCH_SNAPSHOT_H

#include <linux/bpf.h>

extern const struct bpf_func_proto bpf_get_branch_snapshot_proto;

bool bpf_branch_snapshot_at_probe(void);

#endif /* _TRACE_BPF_BRANCH_SNAPSHOT_H */
