/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A short count shows as a step that is shorter than the sampled event's, if
 * both events count the same thing.  The period is no measure of that step: it
 * leaves out the way into the NMI handler, which counts unless the PMU has just
 * been disabled, and is about 1000 instructions long with lockdep.
 */
#ifndef BPF_PMU_PACE_H
#define BPF_PMU_PACE_H

struct pace {
	__u64 overflows;	/* at which both counts were known */
	__s64 lead;		/* the count less the sampled event's, at the last */
	__s64 most_lost;	/* of that lead, from one overflow to the next */
};

#ifdef __bpf__
static __always_inline void keep_pace(struct pace *pace, void *ctx, __u64 count)
{
	struct bpf_perf_event_value sampled;
	__s64 lead;

	if (bpf_perf_prog_read_value(ctx, &sampled, sizeof(sampled)))
		return;

	lead = count - sampled.counter;
	if (pace->overflows++ && pace->lead - lead > pace->most_lost)
		pace->most_lost = pace->lead - lead;
	pace->lead = lead;
}
#endif

#endif /* BPF_PMU_PACE_H */
