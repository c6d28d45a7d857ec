// SPDX-License-Identifier: GPL-2.0-or-later
/* How the guest reaches the PMU: RDMSR, WRMSR and RDPMC, and their faults. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/helper-tcg.h"
#include "regs.h"

#define RDPMC_METRICS		BIT(29)
#define RDPMC_FIXED		BIT(30)

struct msr_range {
	uint32_t first, last;
};

/* Where a PMU of either vendor, older and newer ones too, has its registers. */
static const struct msr_range pmu_ranges[] = {
	{ 0x40, 0x47 }, { 0x60, 0x67 },		/* the first LBRs */
	{ 0xc1, 0xca }, { 0x186, 0x18f },	/* general counters */
	{ 0x1c8, 0x1c9 }, { 0x1e0, 0x1e0 },	/* the LBR's controls; IA32_LER_INFO */
	{ 0x309, 0x310 }, { 0x329, 0x329 },	/* fixed counters; metrics */
	{ 0x345, 0x345 }, { 0x38d, 0x392 },	/* capabilities; global controls */
	{ 0x3f1, 0x3f2 }, { 0x600, 0x600 },	/* PEBS, and its store */
	{ 0x4c1, 0x4cf },			/* full-width counters */
	{ 0x680, 0x6af }, { 0x6c0, 0x6ff },	/* Skylake's LBR */
	{ 0xda0, 0xda0 }, { 0xdc0, 0xdff },	/* IA32_XSS; the rest of Skylake's LBR */
	{ 0x1200, 0x12ff }, { 0x14ce, 0x16ff },	/* the architectural LBR */
	{ 0x1900, 0x19ff },			/* the counters of version 6 */
	{ 0xc0000300, 0xc00003ff },		/* AMD's global controls */
	{ 0xc0010200, 0xc001022f },		/* AMD's counters */
	{ 0xc0010300, 0xc00103ff },		/* AMD's LBR */
	{ }
};

/* Where each vendor's CPUs have any MSR. */
static const struct msr_range intel_ranges[] = {
	{ 0, 0x3fff }, { 0xc0000080, 0xc0000084 }, { 0xc0000100, 0xc0000103 }, { }
};

static const struct msr_range amd_ranges[] = {
	{ 0, 0x1fff }, { 0xc0000000, 0xc0002fff }, { 0xc0010000, 0xc0011fff }, { }
};

static bool is_in(const struct msr_range *range, uint32_t msr)
{
	for (; range->last; range++) {
		if (msr >= range->first && msr <= range->last)
			return true;
	}
	return false;
}

static struct pmu_reg find_reg(CPUX86State *env, uint32_t msr)
{
	return pmu_kind(env) == PMU_AMD ? pmu_amd_reg(env, msr) : pmu_intel_reg(env, msr);
}

/*
 * An MSR that the CPU lacks faults: SDM 2, "RDMSR" and "WRMSR"; APM 3, likewise.
 * But kernels expect hundreds, for power and for errata, that the real CPU has and
 * TCG does not.  So among those, what is not a PMU's is left to read as zero.
 */
static bool absence_faults(CPUX86State *env, uint32_t msr)
{
	return is_in(pmu_ranges, msr) ||
	       !is_in(pmu_kind(env) == PMU_AMD ? amd_ranges : intel_ranges, msr);
}

/* For an MSR that TCG does not know.  Returns false if it is not the PMU's either. */
bool x86_pmu_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *val, uintptr_t retaddr)
{
	struct pmu_reg reg;

	if (!x86_pmu_present(env))
		return false;

	reg = find_reg(env, msr);
	if (reg.access == REG_ABSENT) {
		if (absence_faults(env, msr))
			raise_exception_ra(env, EXCP0D_GPF, retaddr);
		return false;
	}

	x86_pmu_sync(env);
	if (reg.read)
		*val = reg.read(env);
	else if (reg.value && reg.access != REG_CLEARS && reg.access != REG_SETS)
		*val = *reg.value;
	else
		*val = 0;
	return true;
}

static bool write_faults(CPUX86State *env, const struct pmu_reg *reg, uint32_t msr,
			 uint64_t val)
{
	switch (reg->access) {
	case REG_ABSENT:
		return absence_faults(env, msr);
	case REG_READ_ONLY:
		return true;
	case REG_LBR_DEPTH:
		return val != PMU_LBR_DEPTH;
	default:
		return val & ~(reg->bits | reg->ignored);
	}
}

/* Likewise.  A write that faults changes nothing. */
bool x86_pmu_wrmsr(CPUX86State *env, uint32_t msr, uint64_t val, uintptr_t retaddr)
{
	struct pmu_reg reg;

	if (!x86_pmu_present(env))
		return false;

	reg = find_reg(env, msr);
	if (write_faults(env, &reg, msr, val)) {
		pmu_take_back_wrmsr(env);
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
	}
	if (reg.access == REG_ABSENT)
		return false;

	x86_pmu_sync(env);
	switch (reg.access) {
	case REG_PLAIN:
		*reg.value = val & reg.bits;
		break;
	case REG_SIGN_EXTENDS:
		*reg.value = (int32_t)val & reg.bits;
		break;
	case REG_CLEARS:
		*reg.value &= ~(val & reg.bits);
		break;
	case REG_SETS:
		*reg.value |= val & reg.bits;
		break;
	case REG_LBR_DEPTH:
		pmu_lbr_clear(&env->pmu.lbr);
		break;
	case REG_METRICS:
		pmu_metrics_write(&env->pmu, val);
		break;
	default:
		break;
	}
	pmu_reprogram(env);
	return true;
}

/*
 * SDM 2B, "RDPMC".  The caller has checked the privilege.  The RDPMC itself is not
 * counted yet.
 */
void x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
	const struct pmu_model *model = pmu_model(env);
	uint32_t index = env->regs[R_ECX];
	uint64_t value;

	x86_pmu_sync(env);
	if (index < model->nr_general)
		value = env->pmu.counters[index].value;
	else if (index >= RDPMC_FIXED && index - RDPMC_FIXED < model->nr_fixed)
		value = env->pmu.counters[PMU_MAX_GENERAL + index - RDPMC_FIXED].value;
	else if (index == RDPMC_METRICS && model->metrics)
		value = pmu_metrics_read(env);
	else
		raise_exception_ra(env, EXCP0D_GPF, retaddr);

	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	if (env->hflags & HF_PMU_MASK)
		pmu_tally_small_core(env);
}
