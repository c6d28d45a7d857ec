/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WHY_ERRNO_H
#define WHY_ERRNO_H

#include <linux/perf_event.h>

#define MAX_BRANCHES	32

struct snapshot {
	long size;	/* in bytes, or an error */
	struct perf_branch_entry entries[MAX_BRANCHES];
};

#endif /* WHY_ERRNO_H */
