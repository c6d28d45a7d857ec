// SPDX-License-Identifier: GPL-2.0-or-later
/* How the guest reaches the PMU: the MSRs and RDPMC. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/helper-tcg.h"
#include "pmu.h"

#define REG_PMC0		0x0c1	/* writes are 32 bits, sign-extended */
#define REG_SELECT0		0x186
#define REG_LBR_SELECT		0x1c8
#define REG_LBR_TOS		0x1c9
#define REG_DEBUGCTL		0x1d9
#define REG_FIXED0		0x309
#define REG_CAPABILITIES	0x345
#define REG_FIXED_CTRL		0x38d
#define REG_STATUS		0x38e
#define REG_GLOBAL_CTRL		0x38f
#define REG_STATUS_RESET	0x390
#define REG_STATUS_SET		0x391
#define REG_WIDE_PMC0		0x4c1
#define REG_LBR_FROM0		0x680
#define REG_LBR_TO0		0x6c0
#define REG_LBR_INFO0		0xdc0

#define REG_ARCH_LBR_INFO0	0x1200
#define REG_ARCH_LBR_CTL	0x14ce
#define REG_ARCH_LBR_DEPTH	0x14cf
#define REG_ARCH_LBR_FROM0	0x1500
#define REG_ARCH_LBR_TO0	0x1600

#define REG_AMD_LBR_SELECT	0xc000010e
#define REG_AMD_DEBUG_CONFIG	0xc000010f
#define REG_AMD_STATUS		0xc0000300
#define REG_AMD_GLOBAL_CTRL	0xc0000301
#define REG_AMD_STATUS_RESET	0xc0000302
#define REG_AMD_STATUS_SET	0xc0000303
#define REG_AMD_COUNTERS	0xc0010200	/* in pairs: select, then count */
#define REG_AMD_LBR		0xc0010300	/* in pairs: from, then to */

#define CAP_LBR_FORMAT_INFO	5
#define CAP_LBR_FORMAT_ARCH	0x3f
#define CAP_WIDE_WRITES		BIT(13)

#define RDPMC_FIXED		BIT(30)

/* The later LBRs number their records from the newest. */
static uint64_t *by_age(struct pmu_lbr *lbr, uint64_t *ring, unsigned int age)
{
	return &ring[(lbr->tos - age) % PMU_LBR_DEPTH];
}

/* The LBR's records, which no counter depends on.  NULL for other MSRs. */
static uint64_t *record_reg(CPUX86State *env, uint32_t msr)
{
	struct pmu_lbr *lbr = &env->pmu.lbr;

	switch (pmu_kind(env)) {
	case PMU_SKYLAKE:
		if (msr - REG_LBR_FROM0 < PMU_LBR_DEPTH)
			return &lbr->from[msr - REG_LBR_FROM0];
		if (msr - REG_LBR_TO0 < PMU_LBR_DEPTH)
			return &lbr->to[msr - REG_LBR_TO0];
		if (msr - REG_LBR_INFO0 < PMU_LBR_DEPTH)
			return &lbr->info[msr - REG_LBR_INFO0];
		break;
	case PMU_ARCH_LBR:
		if (msr - REG_ARCH_LBR_FROM0 < PMU_LBR_DEPTH)
			return by_age(lbr, lbr->from, msr - REG_ARCH_LBR_FROM0);
		if (msr - REG_ARCH_LBR_TO0 < PMU_LBR_DEPTH)
			return by_age(lbr, lbr->to, msr - REG_ARCH_LBR_TO0);
		if (msr - REG_ARCH_LBR_INFO0 < PMU_LBR_DEPTH)
			return by_age(lbr, lbr->info, msr - REG_ARCH_LBR_INFO0);
		break;
	case PMU_AMD:
		if (msr - REG_AMD_LBR < 2 * PMU_AMD_LBR_DEPTH)
			return by_age(lbr, msr % 2 ? lbr->to : lbr->from,
				      (msr - REG_AMD_LBR) / 2);
		break;
	}
	return NULL;
}

/* The register of Intel's that acts as AMD's @msr does, or 0. */
static uint32_t from_amd(uint32_t msr)
{
	switch (msr) {
	case REG_AMD_COUNTERS ... REG_AMD_COUNTERS + 2 * PMU_NR_GENERAL - 1:
		return (msr % 2 ? REG_WIDE_PMC0 : REG_SELECT0) + (msr - REG_AMD_COUNTERS) / 2;
	case REG_AMD_STATUS:
		return REG_STATUS;
	case REG_AMD_GLOBAL_CTRL:
		return REG_GLOBAL_CTRL;
	case REG_AMD_STATUS_RESET:
		return REG_STATUS_RESET;
	case REG_AMD_STATUS_SET:
		return REG_STATUS_SET;
	case REG_AMD_LBR_SELECT:
		return REG_LBR_SELECT;
	case REG_AMD_DEBUG_CONFIG:
	case REG_DEBUGCTL:
		return msr;
	default:
		return 0;
	}
}

/* The number by which the code below knows @msr, or 0 if this CPU lacks it. */
static uint32_t canonical(CPUX86State *env, uint32_t msr)
{
	bool arch_lbr = pmu_kind(env) == PMU_ARCH_LBR;

	if (pmu_kind(env) == PMU_AMD)
		return from_amd(msr);

	switch (msr) {
	case REG_LBR_SELECT:
	case REG_LBR_TOS:
		return arch_lbr ? 0 : msr;
	case REG_ARCH_LBR_CTL:
		return arch_lbr ? REG_LBR_SELECT : 0;
	case REG_ARCH_LBR_DEPTH:
		return arch_lbr ? msr : 0;
	case REG_AMD_DEBUG_CONFIG:
		return 0;
	default:
		return msr;
	}
}

/* Where any other MSR is kept, and which of its bits exist; or NULL. */
static uint64_t *control_reg(struct x86_pmu *pmu, uint32_t msr, uint64_t *bits)
{
	*bits = UINT64_MAX;

	switch (msr) {
	case REG_PMC0 ... REG_PMC0 + PMU_NR_GENERAL - 1:
		*bits = PMU_COUNTER_MASK;
		return &pmu->counters[msr - REG_PMC0].value;
	case REG_WIDE_PMC0 ... REG_WIDE_PMC0 + PMU_NR_GENERAL - 1:
		*bits = PMU_COUNTER_MASK;
		return &pmu->counters[msr - REG_WIDE_PMC0].value;
	case REG_FIXED0 ... REG_FIXED0 + PMU_NR_FIXED - 1:
		*bits = PMU_COUNTER_MASK;
		return &pmu->counters[PMU_NR_GENERAL + msr - REG_FIXED0].value;
	case REG_SELECT0 ... REG_SELECT0 + PMU_NR_GENERAL - 1:
		return &pmu->counters[msr - REG_SELECT0].select;
	case REG_FIXED_CTRL:
		return &pmu->fixed_ctrl;
	case REG_GLOBAL_CTRL:
		return &pmu->global_ctrl;
	case REG_STATUS:
	case REG_STATUS_RESET:
	case REG_STATUS_SET:
		return &pmu->global_status;
	case REG_DEBUGCTL:
		return &pmu->debugctl;
	case REG_LBR_SELECT:
		return &pmu->lbr.select;
	case REG_AMD_DEBUG_CONFIG:
		return &pmu->lbr.amd_config;
	case REG_LBR_TOS:
		*bits = PMU_LBR_DEPTH - 1;
		return &pmu->lbr.tos;
	default:
		return NULL;
	}
}

/* Returns false if @msr is not the PMU's. */
bool x86_pmu_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *val)
{
	uint64_t *reg, bits;

	if (!x86_pmu_present(env))
		return false;

	reg = record_reg(env, msr);
	if (reg) {
		*val = *reg;
		return true;
	}

	msr = canonical(env, msr);
	switch (msr) {
	case REG_CAPABILITIES:
		*val = CAP_WIDE_WRITES | (pmu_kind(env) == PMU_ARCH_LBR ?
					  CAP_LBR_FORMAT_ARCH : CAP_LBR_FORMAT_INFO);
		return true;
	case REG_ARCH_LBR_DEPTH:
		*val = PMU_LBR_DEPTH;
		return true;
	case REG_STATUS_RESET:
	case REG_STATUS_SET:
		*val = 0;
		return true;
	}

	reg = control_reg(&env->pmu, msr, &bits);
	if (!reg)
		return false;

	x86_pmu_sync(env);
	*val = *reg;
	return true;
}

/* Returns false if @msr is not the PMU's. */
bool x86_pmu_wrmsr(CPUX86State *env, uint32_t msr, uint64_t val)
{
	uint64_t *reg, bits;

	if (!x86_pmu_present(env))
		return false;

	reg = record_reg(env, msr);
	if (reg) {
		*reg = val;
		return true;
	}

	msr = canonical(env, msr);
	if (msr == REG_ARCH_LBR_DEPTH) {
		memset(env->pmu.lbr.from, 0, sizeof(env->pmu.lbr.from));
		memset(env->pmu.lbr.to, 0, sizeof(env->pmu.lbr.to));
		memset(env->pmu.lbr.info, 0, sizeof(env->pmu.lbr.info));
		return true;
	}

	reg = control_reg(&env->pmu, msr, &bits);
	if (!reg)
		return false;

	x86_pmu_sync(env);
	switch (msr) {
	case REG_PMC0 ... REG_PMC0 + PMU_NR_GENERAL - 1:
		val = (int32_t)val;
		break;
	case REG_STATUS:
		val = *reg;
		break;
	case REG_STATUS_RESET:
		val = *reg & ~val;
		break;
	case REG_STATUS_SET:
		val = *reg | val;
		break;
	}
	*reg = val & bits;
	pmu_reprogram(env);
	return true;
}

/* The caller has checked the privilege.  The RDPMC itself is not counted yet. */
void x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
	uint32_t index = env->regs[R_ECX];
	uint64_t value;

	if (index - RDPMC_FIXED < PMU_NR_FIXED && pmu_kind(env) != PMU_AMD)
		index = index - RDPMC_FIXED + PMU_NR_GENERAL;
	else if (index >= PMU_NR_GENERAL)
		raise_exception_ra(env, EXCP0D_GPF, retaddr);

	x86_pmu_sync(env);
	value = env->pmu.counters[index].value;
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}
