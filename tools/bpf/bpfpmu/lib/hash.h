/* SPDX-License-Identifier: GPL-2.0 */
/* FNV-1a, for BPF programs too.  Sessions of other releases compare these hashes with theirs. */
#ifndef BPFPMU_LIB_HASH_H
#define BPFPMU_LIB_HASH_H

#include <linux/types.h>

#define EMPTY_HASH	0xcbf29ce484222325

static inline __u64 hash_byte(__u64 hash, __u8 byte)
{
	return (hash ^ byte) * 0x100000001b3;
}

static inline __u64 hash_bytes(__u64 hash, const void *data, unsigned long size)
{
	for (const __u8 *byte = data; size--; byte++)
		hash = hash_byte(hash, *byte);
	return hash;
}

#endif /* BPFPMU_LIB_HASH_H */
