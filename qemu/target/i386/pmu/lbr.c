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

#define AMD_ENABLE		BIT(6)		/* in DbgExtnCfg */
#define AMD_ADDRESS		MAKE_64BIT_MASK(0, 61)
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
		return env->pmu.lbr.amd_config & AMD_ENABLE;
	default:
		return env->pmu.debugctl & DEBUGCTL_LBR;
	}
}

static void lbr_set_top(struct pmu_lbr *lbr, uint64_t from, uint64_t to,
			uint64_t info)
{
	lbr->from[lbr->tos] = from;
	lbr->to[lbr->tos] = to;
	lbr->info[lbr->tos] = info;
}

/* Record the taken branch from x86_pmu::branch_from to env->eip. */
void pmu_lbr_record(CPUX86State *env, enum pmu_event event, bool from_user)
{
	const struct branch_kind *kind = &kinds[ctz32(event)];
	struct x86_pmu *pmu = &env->pmu;
	struct pmu_lbr *lbr = &pmu->lbr;
	uint64_t from = pmu->branch_from, to = env->eip, info = 0, now;
	bool call_stack = false;

	if (!pmu_lbr_enabled(env) || (pmu->global_status & STATUS_LBR_FROZEN))
		return;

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
	} else if (lbr->select & (kind->skip |
				  (pmu_in_user(env) ? SKIP_TO_USER : SKIP_TO_RING0))) {
		/* The ring filter goes by where the branch ends. */
		return;
	} else if (pmu_kind(env) == PMU_AMD) {
		from &= INT64_MAX;
		to = (to & AMD_ADDRESS) | AMD_TO_VALID;
	} else {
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

	now = pmu_clock(pmu);
	lbr->tos = (lbr->tos + 1) % PMU_LBR_DEPTH;
	lbr_set_top(lbr, from, to, info | MIN(now - lbr->stamp, INFO_CYCLES_MAX));
	lbr->stamp = now;
}
