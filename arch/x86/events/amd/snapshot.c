// SPDX-License-Identifier: GPL-2.0
/* Branch snapshots from AMD's LbrExtV2. */
#include <linux/perf_event.h>

#include "../perf_event.h"
#include "../snapshot.h"
#include "lbr_decode.h"

static notrace long amd_lbr_v2_snapshot(void *buf, u32 size)
{
	return x86_snapshot(buf, size, MSR_AMD_DBG_EXTN_CFG, amd_lbr_decode);
}

/* Called once the driver has found LbrExtV2 and PerfMonV2. */
void __init amd_snapshot_init(void)
{
	x86_snapshot_init(amd_lbr_v2_snapshot, (struct x86_lbr_control){
		.msr = MSR_AMD_DBG_EXTN_CFG, .clear = DBG_EXTN_CFG_LBRV2EN });
}
