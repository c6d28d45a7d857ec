/* SPDX-License-Identifier: GPL-2.0 */
/* Links that put one tracing program on many functions.  Only a newer libbpf knows them. */
#ifndef BPFPMU_LIB_MULTI_H
#define BPFPMU_LIB_MULTI_H

#include <bpf/bpf.h>

/* Do both this build and the kernel have them?  It needs ksyms_load(). */
bool has_multi_links(void);

enum bpf_attach_type multi_attach_type(bool exit);

/* For the functions of one BTF object: all, or none.  Returns a descriptor, or -errno. */
int create_multi_link(int prog, bool exit, const __u32 *ids, const __u64 *cookies, __u32 count);

/* The addresses that the link @fd probes, to be freed, if it is of this kind; or NULL. */
__u64 *multi_link_addresses(int fd, const struct bpf_link_info *info, __u32 *count);

#endif /* BPFPMU_LIB_MULTI_H */
