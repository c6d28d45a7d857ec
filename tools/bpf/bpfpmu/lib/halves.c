// SPDX-License-Identifier: GPL-2.0
/* Tables with two halves.  See halves.h. */
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/membarrier.h>

#include "lib/halves.h"

void wait_for_programs(void)
{
	/* This is an RCU grace period, and is refused only with nohz_full. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		usleep(10000);
}

__u32 swap_halves(__u32 * const *halves, int count)
{
	__u32 full = *halves[0];

	for (int i = 0; i < count; i++)
		*halves[i] = !full;
	wait_for_programs();
	return full;
}
