// SPDX-License-Identifier: GPL-2.0-or-later
/* The last branch record: a ring of taken branches, or a call stack. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "pmu.h"

/* MSR_LBR_SELECT.  All but the last bit keep branches out. */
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

#define INFO_CYCLES_MAX		0xffff
#define REL_CALL_LENGTH		5

static unsigned int skip_bit(enum pmu_event kind)
{
	switch (kind) {
	case PMU_JCC_TAKEN:
		return SKIP_JCC;
	case PMU_REL_CALL:
		return SKIP_REL_CALL;
	case PMU_IND_CALL:
		return SKIP_IND_CALL;
	case PMU_RETURN:
		return SKIP_RETURN;
	case PMU_IND_JMP:
		return SKIP_IND_JMP;
	case PMU_REL_JMP:
		return SKIP_REL_JMP;
	case PMU_FAR:
		return SKIP_FAR;
	default:
		g_assert_not_reached();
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
void pmu_lbr_record(CPUX86State *env, enum pmu_event kind)
{
	struct x86_pmu *pmu = &env->pmu;
	struct pmu_lbr *lbr = &pmu->lbr;
	uint64_t now;

	if (!(pmu->debugctl & DEBUGCTL_LBR) ||
	    (pmu->global_status & STATUS_LBR_FROZEN))
		return;

	/* The ring filter goes by where the branch ends. */
	if (lbr->select & (skip_bit(kind) |
			   (pmu_in_user(env) ? SKIP_TO_USER : SKIP_TO_RING0)))
		return;

	if (lbr->select & CALL_STACK) {
		if (kind == PMU_RETURN) {
			lbr_set_top(lbr, 0, 0, 0);
			lbr->tos = (lbr->tos - 1) % PMU_LBR_DEPTH;
			return;
		}
		/* A call to the next instruction never returns. */
		if (kind == PMU_REL_CALL &&
		    env->eip == pmu->branch_from + REL_CALL_LENGTH)
			return;
	}

	now = pmu_clock(pmu);
	lbr->tos = (lbr->tos + 1) % PMU_LBR_DEPTH;
	lbr_set_top(lbr, pmu->branch_from, env->eip,
		    MIN(now - lbr->stamp, INFO_CYCLES_MAX));
	lbr->stamp = now;
}
