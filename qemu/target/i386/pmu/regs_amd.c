// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The MSRs of AMD's PMU, and their bits: APM 2, 13.1.1 and 13.2.1.  Of the reserved
 * bits only those marked MBZ fault.  The rest, marked RAZ, are dropped.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "regs.h"

#define REG_LBR_SELECT		0xc000010e
#define REG_DEBUG_CONFIG	0xc000010f
#define REG_STATUS		0xc0000300
#define REG_GLOBAL_CTRL		0xc0000301
#define REG_STATUS_CLEAR	0xc0000302
#define REG_STATUS_SET		0xc0000303
#define REG_LEGACY_SELECT0	0xc0010000
#define REG_LEGACY_COUNTER0	0xc0010004
#define REG_COUNTERS		0xc0010200	/* in pairs: select, then count */
#define REG_LBR			0xc0010300	/* in pairs: from, then to */

#define NR_LEGACY_COUNTERS	4

#define SELECT_BITS		0x30fffd7ffffULL
#define LBR_SELECT_BITS		0x1ff
#define DEBUGCTL_BITS		(DEBUGCTL_LBR | DEBUGCTL_BTF | DEBUGCTL_FREEZE_LBR | \
				 DEBUGCTL_FREEZE_PMC)
/* With the bit that traps on a bus lock, which the CPU lacks. */
#define DEBUGCTL_MUST_BE_ZERO	MAKE_64BIT_MASK(2, 5)

#define LENIENT_REG(field, bits)	PLAIN_REG(field, bits, .ignored = UINT64_MAX)

struct pmu_reg pmu_amd_reg(CPUX86State *env, uint32_t msr)
{
	unsigned int nr_counters = pmu_model(env)->nr_general;
	uint64_t counters = MAKE_64BIT_MASK(0, nr_counters);
	uint64_t status = counters | STATUS_LBR_FROZEN | STATUS_PMC_FROZEN;
	struct x86_pmu *pmu = &env->pmu;
	struct pmu_lbr *lbr = &pmu->lbr;

	/* The legacy registers are the first four pairs by other numbers. */
	if (msr - REG_LEGACY_SELECT0 < NR_LEGACY_COUNTERS)
		msr = REG_COUNTERS + 2 * (msr - REG_LEGACY_SELECT0);
	else if (msr - REG_LEGACY_COUNTER0 < NR_LEGACY_COUNTERS)
		msr = REG_COUNTERS + 2 * (msr - REG_LEGACY_COUNTER0) + 1;

	if (msr - REG_COUNTERS < 2 * nr_counters) {
		struct pmu_counter *c = &pmu->counters[(msr - REG_COUNTERS) / 2];

		return msr % 2 ? LENIENT_REG(c->value, PMU_COUNTER_MASK) :
				 LENIENT_REG(c->select, SELECT_BITS);
	}
	if (msr - REG_LBR < 2 * PMU_AMD_LBR_DEPTH) {
		uint64_t *ring = msr % 2 ? lbr->to : lbr->from;

		return PLAIN_REG(ring[pmu_lbr_index(lbr, (msr - REG_LBR) / 2)], UINT64_MAX);
	}

	switch (msr) {
	case REG_DEBUGCTL:
		return PLAIN_REG(pmu->debugctl, DEBUGCTL_BITS, .ignored = ~DEBUGCTL_MUST_BE_ZERO);
	case REG_DEBUG_CONFIG:
		return PLAIN_REG(lbr->amd_config, AMD_CONFIG_LBR);
	case REG_LBR_SELECT:
		return LENIENT_REG(lbr->select, LBR_SELECT_BITS);
	case REG_GLOBAL_CTRL:
		return LENIENT_REG(pmu->global_ctrl, counters);
	case REG_STATUS:
		return REG(FIXED_VALUE, .value = &pmu->global_status, .ignored = UINT64_MAX);
	case REG_STATUS_CLEAR:
		return REG(CLEARS, .value = &pmu->global_status, .bits = status,
			   .ignored = UINT64_MAX);
	case REG_STATUS_SET:
		return REG(SETS, .value = &pmu->global_status, .bits = status,
			   .ignored = UINT64_MAX);
	default:
		return NO_REG;
	}
}
