// SPDX-License-Identifier: GPL-2.0
/* Branch snapshots: the static call, and what it does without a back end. */
#include <linux/errno.h>
#include <linux/perf_snapshot.h>
#include <linux/string.h>

/* Zero the caller's buffer, which may be uninitialised, and return @err. */
long perf_snapshot_fail(void *buf, u32 size, long err)
{
	memset(buf, 0, size);
	return err;
}

static long perf_snapshot_none(void *buf, u32 size)
{
	return perf_snapshot_fail(buf, size, -ENOENT);
}

DEFINE_STATIC_CALL(perf_snapshot, perf_snapshot_none);
