// SPDX-License-Identifier: GPL-2.0
/* What BPF_F_BRANCH_AT_PROBE saves in entries, and costs on the meters. */
#include <errno.h>

#include "bench_snapshot.h"
#include "bench_with_hold.skel.h"

/* Returns false if the kernel does not know the flag, or the machine has no use for it. */
static bool start_probes(struct snapshot_probes *probes)
{
	struct bench_with_hold_bpf *skel = LOAD_SET(bench_with_hold, "at_probe");

	*probes = (struct snapshot_probes){
		skel->obj, "at_probe", skel->bss->entries, &skel->bss->size,
	};
	return record_branches("holds") && measure_waste(probes, probe_kinds()) != -EINVAL;
}

PART(waste)
{
	struct snapshot_probes probes;

	if (start_probes(&probes))
		report_waste(&probes);
}

PART(probes)
{
	struct snapshot_probes probes;

	if (start_probes(&probes))
		report_hits(LOAD_SET(bench_with_hold, "held")->obj, "held");
}
