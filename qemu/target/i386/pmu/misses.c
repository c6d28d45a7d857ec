// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A data cache and a branch predictor.  They are models of no real CPU's, change
 * no other count, and run only while a counter selects their events or, for the
 * predictor, while AMD's LBR is on.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "pmu.h"

/* Look a virtual address up, and make its line the most recently used. */
bool pmu_cache_misses(struct pmu_cache *cache, uint64_t address)
{
	uint64_t line = address / PMU_CACHE_LINE;
	uint64_t *set = cache->sets[line % PMU_CACHE_SETS];
	uint64_t tag = line + 1, displaced = tag;

	for (int way = 0; way < PMU_CACHE_WAYS; way++) {
		uint64_t found = set[way];

		set[way] = displaced;
		if (found == tag)
			return false;
		displaced = found;
	}
	return true;
}

/* Learn from the branch from x86_pmu::branch_from to env->eip. */
struct pmu_guess pmu_predict(CPUX86State *env, enum pmu_event kind)
{
	struct pmu_predictor *predictor = &env->pmu.predictor;
	uint64_t from = env->pmu.branch_from;
	unsigned int i = from % PMU_PREDICTOR_SIZE;
	uint64_t target = predictor->source[i] == from ? predictor->target[i] : 0;
	struct pmu_guess guess = { .made = true };

	switch (kind) {
	case PMU_JCC_TAKEN:
		guess.wrong = predictor->taken[i] < 2;
		predictor->taken[i] += predictor->taken[i] < 3;
		break;
	case PMU_JCC_NOT_TAKEN:
		guess.wrong = predictor->taken[i] >= 2;
		guess.wrong_target = guess.wrong ? target : 0;
		predictor->taken[i] -= predictor->taken[i] > 0;
		return guess;
	case PMU_IND_CALL:
	case PMU_IND_JMP:
		guess.wrong = target != env->eip;
		guess.wrong_target = guess.wrong ? target : 0;
		break;
	default:
		return (struct pmu_guess){};
	}

	predictor->source[i] = from;
	predictor->target[i] = env->eip;
	return guess;
}
