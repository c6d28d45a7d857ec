/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PERF_DIRECT_H
#define _ASM_X86_PERF_DIRECT_H

#include <linux/compiler.h>
#include <linux/types.h>

/* Not rdpmc(), which has a tracepoint and is a call under PARAVIRT_XXL. */
static __always_inline u64 arch_perf_direct_read(unsigned int index)
{
	unsigned long low, high;

	asm volatile("rdpmc" : "=a" (low), "=d" (high) : "c" (index));

	return high << 32 | low;
}

#endif /* _ASM_X86_PERF_DIRECT_H */
