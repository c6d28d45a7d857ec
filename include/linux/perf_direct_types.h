/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_DIRECT_TYPES_H
#define _LINUX_PERF_DIRECT_TYPES_H

#include <linux/types.h>
#include <asm/local64.h>

/**
 * struct perf_direct - what it takes to read an event without its driver
 * @seq:	advances with every change that a reader must not straddle
 * @cpu:	the CPU whose counter holds the event, or -1 while withdrawn
 * @index:	that counter, as arch_perf_direct_read() names it
 * @start:	the counter's raw value when it was published
 * @mask:	the counter's width, or 0 if the event is never published
 * @base:	while published, the event's count at @start
 * @last:	while withdrawn, the event's count
 * @enabled:	while active, time enabled minus the context's time
 * @running:	while active, time running minus the context's time
 *
 * <linux/perf_direct.h> has the protocol.
 */
struct perf_direct {
	unsigned int	seq;
	int		cpu;
	unsigned int	index;
	u64		start;
	u64		mask;
	local64_t	base;
	u64		last;
	u64		enabled;
	u64		running;
};

#endif /* _LINUX_PERF_DIRECT_TYPES_H */
