/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Branch snapshots: the CPU's record of recent branches, taken on demand and
 * not at a sample.  Some perf event must keep the recorder running, and that
 * event's branch filter applies.
 */
#ifndef _LINUX_PERF_SNAPSHOT_H
#define _LINUX_PERF_SNAPSHOT_H

#include <linux/static_call.h>
#include <linux/types.h>

/**
 * typedef perf_snapshot_t - a back end
 * @buf:	receives struct perf_branch_entry records, the newest first
 * @size:	the size of @buf in bytes; what the records leave is zeroed
 *
 * Each branch taken before the recorder stops pushes out one that the caller
 * wanted.  So a back end takes none, and callers reach it with as few as they
 * can: the BPF verifier emits a call to the function itself.  It must
 * therefore be installed at boot, before any program is loaded.
 *
 * A back end leaves the PMU as it found it.
 *
 * Context: Any, including NMI.
 * Return: The number of bytes of records, which is 0 if there are none, or
 * * %-ENOENT	- no event of this host is recording branches on this CPU
 * * %-EINVAL	- @size has no room for a record
 * * %-EBUSY	- the caller has interrupted another snapshot
 */
typedef long (perf_snapshot_t)(void *buf, u32 size);

DECLARE_STATIC_CALL(perf_snapshot, perf_snapshot_t);

long perf_snapshot_fail(void *buf, u32 size, long err);

#endif /* _LINUX_PERF_SNAPSHOT_H */
