// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * IA32_PERF_METRICS: SDM 3B, "Performance Metrics".  Each byte is a share, in
 * 255ths, of the slots that fixed counter 3 has counted.
 *
 * Of the slots of an instruction's first cycle, one retires and the rest wait for
 * the back end.  Those of any further cycle wait for the front end.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "pmu.h"

#define WHOLE		255

/* The first four make up the whole.  Each of the rest is a part of one of them. */
enum metric {
	RETIRING,
	BAD_SPECULATION,
	FRONTEND_BOUND,
	BACKEND_BOUND,
	HEAVY_OPERATIONS,
	BRANCH_MISPREDICTS,
	FETCH_LATENCY,
	MEMORY_BOUND,
};

void pmu_metrics_add(struct x86_pmu *pmu, uint64_t insns, uint64_t cycles)
{
	uint64_t stalled = (cycles - insns) * PMU_SLOTS_PER_CYCLE;

	pmu->metrics[RETIRING] += WHOLE * insns;
	pmu->metrics[BACKEND_BOUND] += WHOLE * insns * (PMU_SLOTS_PER_CYCLE - 1);
	pmu->metrics[FRONTEND_BOUND] += WHOLE * stalled;
	pmu->metrics[FETCH_LATENCY] += WHOLE * stalled;
}

uint64_t pmu_metrics_read(CPUX86State *env)
{
	const uint64_t *metrics = env->pmu.metrics;
	uint64_t fractions = 0, rest = WHOLE;
	__uint128_t total = 0;

	for (int i = RETIRING; i <= BACKEND_BOUND; i++)
		total += metrics[i];
	if (!total)
		return 0;

	for (int i = 0; i < PMU_NR_METRICS; i++) {
		uint64_t share = MIN((__uint128_t)metrics[i] * WHOLE / total, WHOLE);

		/* What is rounded off goes to the back end, so that the four add up. */
		if (i < BACKEND_BOUND)
			rest -= share;
		fractions |= (i == BACKEND_BOUND ? rest : share) << 8 * i;
	}
	return fractions;
}

/* Software restores the slots first, and then their shares. */
void pmu_metrics_write(struct x86_pmu *pmu, uint64_t fractions)
{
	for (int i = 0; i < PMU_NR_METRICS; i++)
		pmu->metrics[i] = extract64(fractions, 8 * i, 8) *
				  pmu->counters[PMU_SLOTS_COUNTER].value;
}
