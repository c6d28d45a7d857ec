// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counting.
 *
 * Instructions and cycles pile up in x86_pmu::tally, and x86_pmu_sync() moves
 * them into the counters.  It must run before anything reads a counter or
 * changes what one counts, a change of ring included.  Branches call a helper
 * anyway, and are counted on the spot.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "pmu.h"

static bool pmu_counts(const struct x86_pmu *pmu, int i, unsigned int events)
{
	const struct pmu_counter *c = &pmu->counters[i];

	return (c->events & events) && c->in_ring[pmu->user];
}

/* Count @n of @event.  Returns whether that calls for a PMI. */
static bool pmu_add(CPUX86State *env, enum pmu_event event, uint64_t n)
{
	struct x86_pmu *pmu = &env->pmu;
	bool pmi = false;

	if (!(pmu->events & event))
		return false;

	for (int i = 0; i < PMU_NR_COUNTERS; i++) {
		struct pmu_counter *c = &pmu->counters[i];

		if (!pmu_counts(pmu, i, event))
			continue;

		c->value += n * c->weight;
		if (c->value <= PMU_COUNTER_MASK)
			continue;

		c->value &= PMU_COUNTER_MASK;
		if (pmu->pebs.enable & pmu_global_bit(i))
			pmu_pebs_arm(env, i);
		else
			pmu->global_status |= pmu_global_bit(i);
		pmi |= c->interrupts;
	}
	return pmi;
}

/* Where a half of the tally must start for its top bit to mean that something is due. */
static uint64_t pmu_bias(const struct x86_pmu *pmu, enum pmu_event event)
{
	uint64_t left = PMU_TALLY_LIMIT;

	if (event == PMU_INSTRUCTION && pmu->skid)
		left = pmu->skid;

	for (int i = 0; i < PMU_NR_COUNTERS; i++) {
		const struct pmu_counter *c = &pmu->counters[i];

		if (pmu_counts(pmu, i, event))
			left = MIN(left, DIV_ROUND_UP(PMU_COUNTER_MASK + 1 - c->value, c->weight));
	}
	return PMU_TALLY_LIMIT - left;
}

/* Start a new tally for the present ring.  The old one must be empty. */
void pmu_rebias(CPUX86State *env)
{
	struct x86_pmu *pmu = &env->pmu;

	pmu->user = pmu_in_user(env);
	pmu->bias = PMU_COST(pmu_bias(pmu, PMU_INSTRUCTION),
			     pmu_bias(pmu, PMU_CYCLE));
	pmu->tally = pmu->bias;
}

uint64_t pmu_clock(const struct x86_pmu *pmu)
{
	return pmu->clock + ((pmu->tally - pmu->bias) >> 32);
}

/* Empty the tally; request a PMI if that calls for one, or if @pmi. */
static bool pmu_flush(CPUX86State *env, bool pmi)
{
	struct x86_pmu *pmu = &env->pmu;
	uint64_t spent = pmu->tally - pmu->bias;
	uint32_t insns = spent, cycles = spent >> 32;
	bool arrived;

	if ((pmu->global_ctrl & GLOBAL_METRICS) && pmu_counts(pmu, PMU_SLOTS_COUNTER, PMU_CYCLE))
		pmu_metrics_add(pmu, insns, cycles);
	pmi |= pmu_add(env, PMU_INSTRUCTION, insns);
	pmi |= pmu_add(env, PMU_CYCLE, cycles);
	pmu->clock += cycles;
	pmu_rebias(env);

	arrived = pmu_skid(env, insns);
	if (pmi)
		arrived |= pmu_request_pmi(env);
	return arrived;
}

/* Bring the counters up to date.  Returns whether a PMI arrived with that. */
bool x86_pmu_sync(CPUX86State *env)
{
	return (env->hflags & HF_PMU_MASK) && pmu_flush(env, false);
}

/* The same where the CPU takes interrupts, and so has all its registers in @env. */
bool x86_pmu_between_insns(CPUX86State *env)
{
	bool arrived = x86_pmu_sync(env);

	return pmu_pebs_assist(env) || arrived;
}

/* No instruction follows a halt, so a PMI can skid no further. */
void helper_pmu_halt(CPUX86State *env)
{
	x86_pmu_sync(env);
	pmu_skid(env, UINT32_MAX);
}

/* A WRMSR is tallied before it acts, and this one is about to fault. */
void pmu_take_back_wrmsr(CPUX86State *env)
{
	if ((env->hflags & HF_PMU_MASK) && env->pmu.tally != env->pmu.bias)
		env->pmu.tally -= PMU_COST(1, PMU_CYCLES_MSR);
}

/*
 * A block is about to run, and adding @ahead, the cost of all but its last
 * instruction, would make the tally due.  The PMI has to arrive at the
 * instruction that overflows, so go there one instruction at a time.
 */
void helper_pmu_due(CPUX86State *env, uint64_t ahead)
{
	CPUState *cs = env_cpu(env);

	if (!x86_pmu_sync(env) && !env->pmu.pebs.due) {
		if (!((env->pmu.tally + ahead) & PMU_TALLY_DUE))
			return;
		cs->cflags_next_tb = (curr_cflags(cs) & ~CF_COUNT_MASK) | 1;
	}
	cpu_loop_exit_restore(cs, GETPC());
}

/*
 * A branch from x86_pmu::branch_from to env->eip has completed, and is in the
 * tally.  It is recorded first, so that a PMI which it causes finds it in the
 * LBR, and is counted in the ring that it left.
 */
void helper_pmu_branch(CPUX86State *env, uint32_t branch)
{
	enum pmu_event kind = extract32(branch, 0, PMU_FUSED_SHIFT);
	struct pmu_guess guess = {};
	bool pmi;

	if (kind == PMU_FAR)
		pmu_tally_small_core(env);
	if ((env->pmu.events & PMU_BRANCH_MISS) ||
	    (pmu_kind(env) == PMU_AMD && pmu_lbr_enabled(env)))
		guess = pmu_predict(env, kind);
	pmu_lbr_branch(env, kind, branch >> PMU_FUSED_SHIFT, guess);

	pmi = pmu_add(env, kind, 1);
	if (guess.wrong)
		pmi |= pmu_add(env, PMU_BRANCH_MISS, 1);
	if (pmi || kind == PMU_FAR)
		pmu_flush(env, pmi);
}

/* A load or a store is about to be made.  Its PMI waits for the block's end. */
void helper_pmu_access(CPUX86State *env, target_ulong address)
{
	bool pmi = pmu_add(env, PMU_CACHE_REFERENCE, 1);

	if (pmu_cache_misses(&env->pmu.cache, address))
		pmi |= pmu_add(env, PMU_CACHE_MISS, 1);
	if (pmi)
		pmu_flush(env, true);
}

/* An RDMSR or WRMSR, of any register, is about to take effect. */
void x86_pmu_msr_access(CPUX86State *env)
{
	if (pmu_add(env, PMU_MSR_ACCESS, 1))
		pmu_flush(env, true);
}

/*
 * An interrupt or exception has been delivered.  Only INT and its kin are
 * instructions, and so branches for the counters.  The LBR records them all but
 * a debug exception, which stops it.
 */
void x86_pmu_interrupt(CPUX86State *env, uint64_t from, bool is_insn, bool is_debug)
{
	bool from_user = env->pmu.user;

	if (is_debug && x86_pmu_present(env)) {
		x86_pmu_sync(env);
		pmu_lbr_stop(env);
		pmu_reprogram(env);
	}
	if (!(env->hflags & HF_PMU_MASK))
		return;

	env->pmu.branch_from = from;
	if (is_insn) {
		env->pmu.tally += PMU_COST(1, PMU_CYCLES_FAR);
		helper_pmu_branch(env, PMU_FAR);
		return;
	}

	/* The handler's ring pays for the delivery. */
	pmu_flush(env, false);
	env->pmu.tally += PMU_COST(0, PMU_CYCLES_FAR);
	pmu_tally_small_core(env);
	pmu_lbr_interrupt(env, from_user);
}
