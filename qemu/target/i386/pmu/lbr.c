// SPDX-License-Identifier: GPL-2.0-or-later
/* The last branch record: a ring of taken branches, or a call stack. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "pmu.h"

/* MSR_LBR_SELECT, Skylake's and AMD's.  All but the last bit keep branches out. */
#define SKIP_TO_RING0		BIT(0)
#define SKIP_TO_USER		BIT(1)
#define SKIP_JCC		BIT(2)
#define SKIP_REL_CALL		BIT(3)
#define SKIP_IND_CALL		BIT(4)
#define SKIP_RETURN		BIT(5)
#define SKIP_IND_JMP		BIT(6)
#define SKIP_REL_JMP		BIT(7)
#define SKIP_FAR		BIT(8)
#define CALL_STACK		BIT(9)

/* IA32_LBR_CTL, whose bits let branches in. */
#define ARCH_ENABLE		BIT(0)
#define ARCH_RING0		BIT(1)
#define ARCH_USER		BIT(2)
#define ARCH_CALL_STACK		BIT(3)

#define AMD_FROM_MISPREDICTED	BIT_ULL(63)
#define AMD_TO_ADDRESS		MAKE_64BIT_MASK(0, 61)
#define AMD_TO_SPECULATIVE	BIT_ULL(62)
#define AMD_TO_VALID		BIT_ULL(63)

#define INFO_CYCLES_MAX		0xffff
#define INFO_TYPE_SHIFT		56
#define INFO_CYCLES_VALID	BIT_ULL(60)
#define REL_CALL_LENGTH		5

/* By the number of a branch's bit in enum pmu_event. */
#define KIND(event)		__builtin_ctz(event)

static const struct branch_kind {
	unsigned int skip, arch_bit;
	uint64_t arch_type;
} kinds[] = {
	[KIND(PMU_JCC_TAKEN)] = { SKIP_JCC, BIT(16), 0 },
	[KIND(PMU_REL_JMP)] = { SKIP_REL_JMP, BIT(17), 2 },
	[KIND(PMU_IND_JMP)] = { SKIP_IND_JMP, BIT(18), 1 },
	[KIND(PMU_REL_CALL)] = { SKIP_REL_CALL, BIT(19), 4 },
	[KIND(PMU_IND_CALL)] = { SKIP_IND_CALL, BIT(20), 3 },
	[KIND(PMU_RETURN)] = { SKIP_RETURN, BIT(21), 5 },
	[KIND(PMU_FAR)] = { SKIP_FAR, BIT(22), 8 },
};

bool pmu_lbr_enabled(CPUX86State *env)
{
	switch (pmu_kind(env)) {
	case PMU_ARCH_LBR:
		return env->pmu.lbr.select & ARCH_ENABLE;
	case PMU_AMD:
		return env->pmu.lbr.amd_config & AMD_CONFIG_LBR;
	default:
		return env->pmu.debugctl & DEBUGCTL_LBR;
	}
}

/*
 * A debug exception clears the enable bit, and is not recorded.  SDM 3B,
 * "Monitoring Branches, Exceptions, and Interrupts", and "Debug Breakpoints" of
 * the architectural LBR; APM 2, 13.1.1.8 and 13.1.6.
 */
void pmu_lbr_stop(CPUX86State *env)
{
	env->pmu.debugctl &= ~(DEBUGCTL_LBR | DEBUGCTL_BTF);
	env->pmu.lbr.amd_config &= ~AMD_CONFIG_LBR;
	if (pmu_kind(env) == PMU_ARCH_LBR)
		env->pmu.lbr.select &= ~ARCH_ENABLE;
}

void pmu_lbr_clear(struct pmu_lbr *lbr)
{
	memset(lbr->from, 0, sizeof(lbr->from));
	memset(lbr->to, 0, sizeof(lbr->to));
	memset(lbr->info, 0, sizeof(lbr->info));
}

static bool lbr_is_recording(CPUX86State *env)
{
	return pmu_lbr_enabled(env) && !(env->pmu.global_status & STATUS_LBR_FROZEN);
}

static void lbr_set_top(struct pmu_lbr *lbr, uint64_t from, uint64_t to,
			uint64_t info)
{
	lbr->from[lbr->tos] = from;
	lbr->to[lbr->tos] = to;
	lbr->info[lbr->tos] = info;
}

static void lbr_push(struct x86_pmu *pmu, uint64_t from, uint64_t to, uint64_t info)
{
	struct pmu_lbr *lbr = &pmu->lbr;
	uint64_t now = pmu_clock(pmu);

	lbr->tos = (lbr->tos + 1) % PMU_LBR_DEPTH;
	lbr_set_top(lbr, from, to, info | MIN(now - lbr->stamp, INFO_CYCLES_MAX));
	lbr->stamp = now;
}

/* Skylake's filter and AMD's go by the ring in which the branch ends. */
static bool lbr_skips(CPUX86State *env, enum pmu_event event)
{
	return env->pmu.lbr.select & (kinds[ctz32(event)].skip |
				      (pmu_in_user(env) ? SKIP_TO_USER : SKIP_TO_RING0));
}

static void intel_record(CPUX86State *env, enum pmu_event event, bool from_user)
{
	const struct branch_kind *kind = &kinds[ctz32(event)];
	uint64_t from = env->pmu.branch_from, to = env->eip, info = 0;
	struct pmu_lbr *lbr = &env->pmu.lbr;
	bool call_stack;

	if (pmu_kind(env) == PMU_ARCH_LBR) {
		/* Either end will do, and that in a ring which is left out is hidden. */
		if (!(lbr->select & (from_user ? ARCH_USER : ARCH_RING0)))
			from = UINT64_MAX;
		if (!(lbr->select & (pmu_in_user(env) ? ARCH_USER : ARCH_RING0)))
			to = UINT64_MAX;
		if ((from & to) == UINT64_MAX || !(lbr->select & kind->arch_bit))
			return;
		call_stack = lbr->select & ARCH_CALL_STACK;
		info = kind->arch_type << INFO_TYPE_SHIFT | INFO_CYCLES_VALID;
	} else {
		if (lbr_skips(env, event))
			return;
		call_stack = lbr->select & CALL_STACK;
	}

	if (call_stack && event == PMU_RETURN) {
		lbr_set_top(lbr, 0, 0, 0);
		lbr->tos = (lbr->tos - 1) % PMU_LBR_DEPTH;
		return;
	}
	/* A call to the next instruction never returns. */
	if (call_stack && event == PMU_REL_CALL && to == from + REL_CALL_LENGTH)
		return;

	lbr_push(&env->pmu, from, to, info);
}

/*
 * APM 2, 13.1.1.9 and table 13-3.  The manual leaves open when a record is
 * speculative.  Here it is whenever the predictor jumped, and valid if rightly.
 */
static void amd_record(CPUX86State *env, enum pmu_event event, unsigned int fused,
		       struct pmu_guess guess)
{
	uint64_t from = env->pmu.branch_from, to = (env->eip & AMD_TO_ADDRESS) | AMD_TO_VALID;
	struct x86_pmu *pmu = &env->pmu;

	if (lbr_skips(env, event == PMU_JCC_NOT_TAKEN ? PMU_JCC_TAKEN : event))
		return;

	/* A fused pair goes by its first instruction.  The legacy LBR prevents fusion. */
	if (!(pmu->debugctl & DEBUGCTL_LBR))
		from -= fused;
	from &= ~AMD_FROM_MISPREDICTED;

	if (guess.wrong)
		from |= AMD_FROM_MISPREDICTED;
	else if (guess.made)
		to |= AMD_TO_SPECULATIVE;

	if (guess.wrong_target)
		lbr_push(pmu, from, (guess.wrong_target & AMD_TO_ADDRESS) | AMD_TO_SPECULATIVE, 0);
	if (event != PMU_JCC_NOT_TAKEN)
		lbr_push(pmu, from, to, 0);
}

/*
 * The branch at x86_pmu::branch_from has led to env->eip.  @fused is the length
 * of a CMP or TEST before it that it could be fused with, or 0.
 */
void pmu_lbr_branch(CPUX86State *env, enum pmu_event event, unsigned int fused,
		    struct pmu_guess guess)
{
	if (!lbr_is_recording(env))
		return;

	if (pmu_kind(env) == PMU_AMD)
		amd_record(env, event, fused, guess);
	else if (event != PMU_JCC_NOT_TAKEN)
		intel_record(env, event, env->pmu.user);
}

/* Likewise for an interrupt or exception.  SDM 3B, "Last Exception Records". */
void pmu_lbr_interrupt(CPUX86State *env, bool from_user)
{
	struct pmu_lbr *lbr = &env->pmu.lbr;

	if (!lbr_is_recording(env))
		return;

	if (pmu_kind(env) == PMU_AMD) {
		amd_record(env, PMU_FAR, 0, (struct pmu_guess){});
		return;
	}

	lbr->last_event[0] = lbr->from[lbr->tos];
	lbr->last_event[1] = lbr->to[lbr->tos];
	lbr->last_event[2] = lbr->info[lbr->tos];
	intel_record(env, PMU_FAR, from_user);
}
