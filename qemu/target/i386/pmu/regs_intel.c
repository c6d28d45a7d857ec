// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The MSRs of Intel's PMUs, and their bits: SDM 4, "Architectural MSRs", and 3B,
 * "Architectural Performance Monitoring".  A write that sets any other bit faults.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "regs.h"

#define REG_PMC0		0x0c1
#define REG_SELECT0		0x186
#define REG_LBR_SELECT		0x1c8
#define REG_LBR_TOS		0x1c9
#define REG_LER_FROM		0x1dd
#define REG_LER_TO		0x1de
#define REG_LER_INFO		0x1e0
#define REG_FIXED0		0x309
#define REG_PERF_METRICS	0x329
#define REG_CAPABILITIES	0x345
#define REG_FIXED_CTRL		0x38d
#define REG_STATUS		0x38e
#define REG_GLOBAL_CTRL		0x38f
#define REG_STATUS_RESET	0x390
#define REG_STATUS_SET		0x391
#define REG_IN_USE		0x392
#define REG_PEBS_ENABLE		0x3f1
#define REG_PEBS_DATA_CFG	0x3f2
#define REG_WIDE_PMC0		0x4c1
#define REG_DS_AREA		0x600
#define REG_LBR_FROM0		0x680
#define REG_LBR_TO0		0x6c0
#define REG_XSS			0xda0
#define REG_LBR_INFO0		0xdc0
#define REG_ARCH_LBR_INFO0	0x1200
#define REG_ARCH_LBR_CTL	0x14ce
#define REG_ARCH_LBR_DEPTH	0x14cf
#define REG_ARCH_LBR_FROM0	0x1500
#define REG_ARCH_LBR_TO0	0x1600

#define CAP_LBR_FORMAT_INFO	5
#define CAP_LBR_FORMAT_ARCH	0x3f
/* A record follows its instruction, has the registers and format 4, and is adaptive. */
#define CAP_PEBS		(BIT(6) | BIT(7) | 4 << 8 | BIT(14))
#define CAP_WIDE_WRITES		BIT(13)
#define CAP_METRICS		BIT(15)

/* Those above are for TSX, which the CPU lacks, and for PEBS. */
#define SELECT_BITS		UINT32_MAX
#define SELECT_CODE		0xff
#define SELECT_INT		BIT(20)
#define FIXED_RINGS		3
#define FIXED_INT		BIT(3)
#define FIXED_ADAPTIVE		0x1111ULL
#define PEBS_CONFIG_BITS	0xff00000f
#define IN_USE_PMI		BIT_ULL(63)
#define LBR_SELECT_BITS		0x3ff
#define DEBUGCTL_BITS		(DEBUGCTL_LBR | DEBUGCTL_BTF | MAKE_64BIT_MASK(6, 9))
/* The uncore's overflow, the debug store's, and "condition changed". */
#define STATUS_OTHERS		MAKE_64BIT_MASK(61, 3)

static uint64_t read_capabilities(CPUX86State *env)
{
	return CAP_WIDE_WRITES | (pmu_model(env)->metrics ? CAP_METRICS : 0) |
	       (pmu_model(env)->pebs ? CAP_PEBS : 0) |
	       (pmu_kind(env) == PMU_ARCH_LBR ? CAP_LBR_FORMAT_ARCH : CAP_LBR_FORMAT_INFO);
}

static uint64_t read_depth(CPUX86State *env G_GNUC_UNUSED)
{
	return PMU_LBR_DEPTH;
}

/* SDM 3B, "IA32_PERF_GLOBAL_INUSE MSR". */
static uint64_t read_in_use(CPUX86State *env)
{
	uint64_t in_use = 0;

	for (int i = 0; i < PMU_MAX_GENERAL; i++) {
		uint64_t select = env->pmu.counters[i].select;

		in_use |= select & SELECT_CODE ? pmu_global_bit(i) : 0;
		in_use |= select & SELECT_INT ? IN_USE_PMI : 0;
	}
	for (int i = 0; i < PMU_MAX_FIXED; i++) {
		uint64_t ctrl = env->pmu.fixed_ctrl >> 4 * i;

		in_use |= ctrl & FIXED_RINGS ? pmu_global_bit(PMU_MAX_GENERAL + i) : 0;
		in_use |= ctrl & FIXED_INT ? IN_USE_PMI : 0;
	}
	return in_use;
}

/* SDM 3B, "Full-Width Writes to Performance Counter Registers". */
static struct pmu_reg counter_reg(CPUX86State *env, uint32_t msr)
{
	const struct pmu_model *model = pmu_model(env);
	struct pmu_counter *counters = env->pmu.counters;

	if (msr - REG_PMC0 < model->nr_general)
		return REG(SIGN_EXTENDS, .value = &counters[msr - REG_PMC0].value,
			   .bits = PMU_COUNTER_MASK, .ignored = UINT64_MAX);
	if (msr - REG_WIDE_PMC0 < model->nr_general)
		return PLAIN_REG(counters[msr - REG_WIDE_PMC0].value, PMU_COUNTER_MASK);
	if (msr - REG_SELECT0 < model->nr_general)
		return PLAIN_REG(counters[msr - REG_SELECT0].select,
				 SELECT_BITS | (model->pebs ? SELECT_ADAPTIVE : 0));
	if (msr - REG_FIXED0 < model->nr_fixed)
		return PLAIN_REG(counters[PMU_MAX_GENERAL + msr - REG_FIXED0].value,
				 PMU_COUNTER_MASK);
	if (msr == REG_PERF_METRICS && model->metrics)
		return REG(METRICS, .bits = UINT64_MAX, .read = pmu_metrics_read);
	return NO_REG;
}

static struct pmu_reg control_reg(CPUX86State *env, uint32_t msr)
{
	const struct pmu_model *model = pmu_model(env);
	uint64_t counters = MAKE_64BIT_MASK(0, model->nr_general) |
			    MAKE_64BIT_MASK(32, model->nr_fixed) |
			    (model->metrics ? GLOBAL_METRICS : 0);
	uint64_t fixed = MAKE_64BIT_MASK(0, 4 * model->nr_fixed);
	uint64_t status = counters | STATUS_OTHERS;
	struct x86_pmu *pmu = &env->pmu;

	if (model->version >= 4)
		status |= STATUS_LBR_FROZEN | STATUS_PMC_FROZEN;
	else if (msr == REG_STATUS_SET || msr == REG_IN_USE)
		return NO_REG;

	switch (msr) {
	case REG_CAPABILITIES:
		return REG(READ_ONLY, .read = read_capabilities);
	case REG_FIXED_CTRL:
		return PLAIN_REG(pmu->fixed_ctrl,
				 fixed | (model->pebs ? (fixed & FIXED_ADAPTIVE) << 32 : 0));
	case REG_GLOBAL_CTRL:
		return PLAIN_REG(pmu->global_ctrl, counters);
	case REG_STATUS:
		return REG(READ_ONLY, .value = &pmu->global_status);
	case REG_STATUS_RESET:
		return REG(CLEARS, .value = &pmu->global_status, .bits = status);
	case REG_STATUS_SET:
		return REG(SETS, .value = &pmu->global_status, .bits = status);
	case REG_IN_USE:
		return REG(READ_ONLY, .read = read_in_use);
	case REG_PEBS_ENABLE:
		/* Linux reads it by the model's number, also where no counter can have PEBS. */
		return PLAIN_REG(pmu->pebs.enable, model->pebs ? counters & ~GLOBAL_METRICS : 0);
	case REG_PEBS_DATA_CFG:
		return model->pebs ? PLAIN_REG(pmu->pebs.config, PEBS_CONFIG_BITS) : NO_REG;
	case REG_DS_AREA:
		return model->pebs ? PLAIN_REG(pmu->pebs.area, UINT64_MAX) : NO_REG;
	default:
		return NO_REG;
	}
}

/* SDM 3B, "LBR Stack". */
static struct pmu_reg skylake_lbr_reg(struct x86_pmu *pmu, uint32_t msr)
{
	struct pmu_lbr *lbr = &pmu->lbr;

	switch (msr) {
	case REG_DEBUGCTL:
		return PLAIN_REG(pmu->debugctl, DEBUGCTL_BITS);
	case REG_LBR_SELECT:
		return PLAIN_REG(lbr->select, LBR_SELECT_BITS);
	case REG_LBR_TOS:
		return PLAIN_REG(lbr->tos, PMU_LBR_DEPTH - 1);
	case REG_LER_FROM ... REG_LER_TO:
		return PLAIN_REG(lbr->last_event[msr - REG_LER_FROM], UINT64_MAX);
	case REG_LBR_FROM0 ... REG_LBR_FROM0 + PMU_LBR_DEPTH - 1:
		return PLAIN_REG(lbr->from[msr - REG_LBR_FROM0], UINT64_MAX);
	case REG_LBR_TO0 ... REG_LBR_TO0 + PMU_LBR_DEPTH - 1:
		return PLAIN_REG(lbr->to[msr - REG_LBR_TO0], UINT64_MAX);
	case REG_LBR_INFO0 ... REG_LBR_INFO0 + PMU_LBR_DEPTH - 1:
		return PLAIN_REG(lbr->info[msr - REG_LBR_INFO0], UINT64_MAX);
	default:
		return NO_REG;
	}
}

/* SDM 3B, the chapter on the architectural LBR. */
static struct pmu_reg arch_lbr_reg(struct x86_pmu *pmu, uint32_t msr)
{
	struct pmu_lbr *lbr = &pmu->lbr;

	switch (msr) {
	case REG_DEBUGCTL:
		/* The older enable bit can be written, and reads as 0. */
		return PLAIN_REG(pmu->debugctl, DEBUGCTL_BITS & ~DEBUGCTL_LBR,
				 .ignored = DEBUGCTL_LBR);
	case REG_ARCH_LBR_CTL:
		return PLAIN_REG(lbr->select, PMU_ARCH_LBR_CTL_BITS);
	case REG_ARCH_LBR_DEPTH:
		return REG(LBR_DEPTH, .read = read_depth);
	case REG_LER_FROM ... REG_LER_TO:
		return PLAIN_REG(lbr->last_event[msr - REG_LER_FROM], UINT64_MAX);
	case REG_LER_INFO:
		return PLAIN_REG(lbr->last_event[2], UINT64_MAX);
	case REG_ARCH_LBR_FROM0 ... REG_ARCH_LBR_FROM0 + PMU_LBR_DEPTH - 1:
		return PLAIN_REG(lbr->from[pmu_lbr_index(lbr, msr - REG_ARCH_LBR_FROM0)],
				 UINT64_MAX);
	case REG_ARCH_LBR_TO0 ... REG_ARCH_LBR_TO0 + PMU_LBR_DEPTH - 1:
		return PLAIN_REG(lbr->to[pmu_lbr_index(lbr, msr - REG_ARCH_LBR_TO0)], UINT64_MAX);
	case REG_ARCH_LBR_INFO0 ... REG_ARCH_LBR_INFO0 + PMU_LBR_DEPTH - 1:
		return PLAIN_REG(lbr->info[pmu_lbr_index(lbr, msr - REG_ARCH_LBR_INFO0)],
				 UINT64_MAX);
	default:
		return NO_REG;
	}
}

struct pmu_reg pmu_intel_reg(CPUX86State *env, uint32_t msr)
{
	struct pmu_reg reg;

	if (msr == REG_XSS && pmu_model(env)->xsaves)
		return PLAIN_REG(env->pmu.xss, XSTATE_ARCH_LBR_MASK);

	reg = pmu_kind(env) == PMU_ARCH_LBR ? arch_lbr_reg(&env->pmu, msr) :
					      skylake_lbr_reg(&env->pmu, msr);
	if (reg.access == REG_ABSENT)
		reg = control_reg(env, msr);
	if (reg.access == REG_ABSENT)
		reg = counter_reg(env, msr);
	return reg;
}
