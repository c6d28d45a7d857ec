/* SPDX-License-Identifier: GPL-2.0 */
/* The events that the kernel defines for every CPU, by all of perf's names for them. */
#ifndef BPFPMU_LIB_GENERIC_H
#define BPFPMU_LIB_GENERIC_H

#include <linux/perf_event.h>

#include "lib/memory.h"

struct generic_event {
	__u32 type;	/* PERF_TYPE_HARDWARE, _SOFTWARE or _HW_CACHE */
	__u64 config;
};

/* Case is ignored.  Returns NULL if @name is none of them. */
const struct generic_event *find_generic(const char *name);

/* A cache event has hundreds of names, and only its usual one is given. */
void list_generic(void (*take)(void *context, const char *name), void *context);

#endif /* BPFPMU_LIB_GENERIC_H */
