// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counting, and the overflow interrupt.
 *
 * Instructions and cycles pile up in x86_pmu::tally, and x86_pmu_sync() moves
 * them into the counters.  It must run before anything reads a counter or
 * changes what one counts, a change of ring included.  Branches call a helper
 * anyway, and are counted on the spot.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic.h"
#include "pmu.h"

static bool pmu_counts(const struct x86_pmu *pmu, int i, unsigned int events)
{
	const struct pmu_counter *c = &pmu->counters[i];

	return (c->events & events) && c->in_ring[pmu->user];
}

/* Count @n of @event.  Returns whether that calls for a PMI. */
static bool pmu_add(struct x86_pmu *pmu, enum pmu_event event, uint64_t n)
{
	bool pmi = false;

	if (!(pmu->events & event))
		return false;

	for (int i = 0; i < PMU_NR_COUNTERS; i++) {
		struct pmu_counter *c = &pmu->counters[i];

		if (!pmu_counts(pmu, i, event))
			continue;

		c->value += n;
		if (c->value > PMU_COUNTER_MASK) {
			c->value &= PMU_COUNTER_MASK;
			pmu->global_status |= pmu_global_bit(i);
			pmi |= c->interrupts;
		}
	}
	return pmi;
}

/* Where a half of the tally must start for its top bit to mean overflow. */
static uint64_t pmu_bias(const struct x86_pmu *pmu, enum pmu_event event)
{
	uint64_t left = PMU_TALLY_LIMIT;

	for (int i = 0; i < PMU_NR_COUNTERS; i++) {
		if (pmu_counts(pmu, i, event))
			left = MIN(left, PMU_COUNTER_MASK + 1 -
					 pmu->counters[i].value);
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

/* AMD and version 4 freeze by status bits, earlier ones by clearing the enables. */
static void pmu_freeze(CPUX86State *env)
{
	bool by_status = env_archcpu(env)->pmu_version >= 4 || pmu_kind(env) == PMU_AMD;
	struct x86_pmu *pmu = &env->pmu;

	if (pmu->debugctl & DEBUGCTL_FREEZE_LBR) {
		if (by_status)
			pmu->global_status |= STATUS_LBR_FROZEN;
		else
			pmu->debugctl &= ~DEBUGCTL_LBR;
	}
	if (pmu->debugctl & DEBUGCTL_FREEZE_PMC) {
		if (by_status)
			pmu->global_status |= STATUS_PMC_FROZEN;
		else
			pmu->global_ctrl = 0;
	}
	pmu_reprogram(env);
}

/* Takes the iothread lock, unless the caller holds it. */
static void pmu_raise_pmi(CPUX86State *env)
{
	bool locked = qemu_mutex_iothread_locked();
	CPUState *cs = env_cpu(env);
	uint32_t can_do_io = cs->can_do_io;

	pmu_freeze(env);

	/*
	 * -icount lets only I/O raise an interrupt inside a block, so that runs repeat.
	 * This one depends on nothing but the guest's own instructions.
	 */
	cs->can_do_io = 1;
	if (!locked)
		qemu_mutex_lock_iothread();
	apic_deliver_pmi(env_archcpu(env)->apic_state, pmu_kind(env) != PMU_AMD);
	if (!locked)
		qemu_mutex_unlock_iothread();
	cs->can_do_io = can_do_io;
}

/* Empty the tally; raise a PMI if that calls for one, or if @pmi. */
static bool pmu_flush(CPUX86State *env, bool pmi)
{
	struct x86_pmu *pmu = &env->pmu;
	uint64_t spent = pmu->tally - pmu->bias;

	pmi |= pmu_add(pmu, PMU_INSTRUCTION, (uint32_t)spent);
	pmi |= pmu_add(pmu, PMU_CYCLE, spent >> 32);
	pmu->clock += spent >> 32;
	pmu_rebias(env);

	if (pmi)
		pmu_raise_pmi(env);
	return pmi;
}

/* Bring the counters up to date.  Returns whether that raised a PMI. */
bool x86_pmu_sync(CPUX86State *env)
{
	return (env->hflags & HF_PMU_MASK) && pmu_flush(env, false);
}

void helper_pmu_sync(CPUX86State *env)
{
	x86_pmu_sync(env);
}

/*
 * A block is about to run, and adding @ahead, the cost of all but its last
 * instruction, would make the tally due.  The PMI has to arrive at the
 * instruction that overflows, so go there one instruction at a time.
 */
void helper_pmu_due(CPUX86State *env, uint64_t ahead)
{
	CPUState *cs = env_cpu(env);

	if (!x86_pmu_sync(env)) {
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
void helper_pmu_branch(CPUX86State *env, uint32_t kind)
{
	bool pmi;

	if (kind != PMU_JCC_NOT_TAKEN)
		pmu_lbr_record(env, kind, env->pmu.user);

	pmi = pmu_add(&env->pmu, kind, 1);
	if ((env->pmu.events & PMU_BRANCH_MISS) && pmu_mispredicts(env, kind))
		pmi |= pmu_add(&env->pmu, PMU_BRANCH_MISS, 1);
	if (pmi || kind == PMU_FAR)
		pmu_flush(env, pmi);
}

/* A load or a store is about to be made.  Its PMI waits for the block's end. */
void helper_pmu_access(CPUX86State *env, target_ulong address)
{
	bool pmi = pmu_add(&env->pmu, PMU_CACHE_REFERENCE, 1);

	if (pmu_cache_misses(&env->pmu.cache, address))
		pmi |= pmu_add(&env->pmu, PMU_CACHE_MISS, 1);
	if (pmi)
		pmu_flush(env, true);
}

/* An RDMSR or WRMSR, of any register, is about to take effect. */
void x86_pmu_msr_access(CPUX86State *env)
{
	if (pmu_add(&env->pmu, PMU_MSR_ACCESS, 1))
		pmu_flush(env, true);
}

/*
 * An interrupt or exception has been delivered.  Only INT and its kin are
 * instructions, and so branches for the counters; the LBR records them all.
 */
void x86_pmu_interrupt(CPUX86State *env, uint64_t from, bool is_insn)
{
	bool from_user = env->pmu.user;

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
	pmu_lbr_record(env, PMU_FAR, from_user);
}
