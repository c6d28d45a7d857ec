// SPDX-License-Identifier: GPL-2.0-or-later
/* How the guest finds and reaches the PMU: CPUID, the MSRs and RDPMC. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "sysemu/tcg.h"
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

#define CAP_LBR_FORMAT_INFO	5
#define CAP_WIDE_WRITES		BIT(13)

#define RDPMC_FIXED		BIT(30)

/* CPUID lists so many architectural events, and none as missing. */
#define NR_ARCH_EVENTS		7

bool x86_pmu_present(CPUX86State *env)
{
	return tcg_enabled() && env_archcpu(env)->enable_pmu &&
	       IS_INTEL_CPU(env);
}

/* Leaf 0xA. */
void x86_pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
		   uint32_t *ecx, uint32_t *edx)
{
	*eax = env_archcpu(env)->pmu_version | PMU_NR_GENERAL << 8 |
	       PMU_COUNTER_BITS << 16 | NR_ARCH_EVENTS << 24;
	*ebx = 0;
	*ecx = 0;
	*edx = PMU_NR_FIXED | PMU_COUNTER_BITS << 5;
}

/* The LBR's records, which no counter depends on.  NULL for other MSRs. */
static uint64_t *record_reg(struct pmu_lbr *lbr, uint32_t msr)
{
	switch (msr) {
	case REG_LBR_FROM0 ... REG_LBR_FROM0 + PMU_LBR_DEPTH - 1:
		return &lbr->from[msr - REG_LBR_FROM0];
	case REG_LBR_TO0 ... REG_LBR_TO0 + PMU_LBR_DEPTH - 1:
		return &lbr->to[msr - REG_LBR_TO0];
	case REG_LBR_INFO0 ... REG_LBR_INFO0 + PMU_LBR_DEPTH - 1:
		return &lbr->info[msr - REG_LBR_INFO0];
	default:
		return NULL;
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

	switch (msr) {
	case REG_CAPABILITIES:
		*val = CAP_LBR_FORMAT_INFO | CAP_WIDE_WRITES;
		return true;
	case REG_STATUS_RESET:
	case REG_STATUS_SET:
		*val = 0;
		return true;
	}

	reg = record_reg(&env->pmu.lbr, msr);
	if (!reg) {
		reg = control_reg(&env->pmu, msr, &bits);
		if (!reg)
			return false;
		x86_pmu_sync(env);
	}
	*val = *reg;
	return true;
}

/* Returns false if @msr is not the PMU's. */
bool x86_pmu_wrmsr(CPUX86State *env, uint32_t msr, uint64_t val)
{
	uint64_t *reg, bits;

	if (!x86_pmu_present(env))
		return false;

	reg = record_reg(&env->pmu.lbr, msr);
	if (reg) {
		*reg = val;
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

	if (index - RDPMC_FIXED < PMU_NR_FIXED)
		index = index - RDPMC_FIXED + PMU_NR_GENERAL;
	else if (index >= PMU_NR_GENERAL)
		raise_exception_ra(env, EXCP0D_GPF, retaddr);

	x86_pmu_sync(env);
	value = env->pmu.counters[index].value;
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}
