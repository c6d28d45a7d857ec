/* SPDX-License-Identifier: GPL-2.0 */
/* What arraymap.c provides to arrays of file descriptors in other files. */
#ifndef _BPF_FD_ARRAY_H
#define _BPF_FD_ARRAY_H

#include <linux/bpf.h>

int fd_array_map_alloc_check(union bpf_attr *attr);
struct bpf_map *array_map_alloc(union bpf_attr *attr);
u64 array_map_mem_usage(const struct bpf_map *map);
void *fd_array_map_lookup_elem(struct bpf_map *map, void *key);
long fd_array_map_delete_elem(struct bpf_map *map, void *key);
void bpf_fd_array_map_clear(struct bpf_map *map, bool need_defer);
void fd_array_map_free(struct bpf_map *map);

#endif /* _BPF_FD_ARRAY_H */
