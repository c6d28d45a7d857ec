// SPDX-License-Identifier: GPL-2.0-or-later
/* Which PMU a CPU has, and how the guest finds it. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "cpu.h"
#include "sysemu/tcg.h"
#include "pmu.h"

#define LEAF_PERFMON		0xa
#define LEAF_ARCH_LBR		0x1c
#define LEAF_AMD_FEATURES	0x80000001
#define LEAF_AMD_PERFMON	0x80000022

/* So many architectural events are listed, and none as missing. */
#define NR_ARCH_EVENTS		7

bool x86_pmu_present(CPUX86State *env)
{
	return tcg_enabled() && env_archcpu(env)->enable_pmu &&
	       (IS_INTEL_CPU(env) || IS_AMD_CPU(env));
}

/* Before the CPU's highest leaves are settled. */
bool x86_pmu_realize(CPUX86State *env, Error **errp)
{
	if (env_archcpu(env)->pmu_version < 2 || env_archcpu(env)->pmu_version > 5) {
		error_setg(errp, "pmu-version must be from 2 to 5");
		return false;
	}

	if (x86_pmu_present(env) && pmu_kind(env) == PMU_ARCH_LBR)
		env->cpuid_min_level = MAX(env->cpuid_min_level, LEAF_ARCH_LBR);
	if (x86_pmu_present(env) && pmu_kind(env) == PMU_AMD)
		env->cpuid_min_xlevel = MAX(env->cpuid_min_xlevel, LEAF_AMD_PERFMON);
	return true;
}

static void intel_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
			uint32_t *ecx, uint32_t *edx)
{
	uint32_t leaf = env->regs[R_EAX], subleaf = env->regs[R_ECX];
	bool arch_lbr = pmu_kind(env) == PMU_ARCH_LBR;

	if (leaf == 1) {
		*ecx |= CPUID_EXT_PDCM;
	} else if (leaf == LEAF_PERFMON) {
		*eax = env_archcpu(env)->pmu_version | PMU_NR_GENERAL << 8 |
		       PMU_COUNTER_BITS << 16 | NR_ARCH_EVENTS << 24;
		*ebx = 0;
		/* Version 5 lists the fixed counters one by one too. */
		*ecx = arch_lbr ? BIT(PMU_NR_FIXED) - 1 : 0;
		*edx = PMU_NR_FIXED | PMU_COUNTER_BITS << 5;
	} else if (arch_lbr && leaf == 7 && !subleaf) {
		*edx |= CPUID_7_0_EDX_ARCH_LBR;
	} else if (arch_lbr && leaf == LEAF_ARCH_LBR) {
		*eax = BIT(PMU_LBR_DEPTH / 8 - 1);	/* its one depth */
		*ebx = 7;	/* filters by ring and by type; call stacks */
		*ecx = 7;	/* records have a prediction, cycles and a type */
		*edx = 0;
	}
}

static void amd_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
		      uint32_t *ecx, uint32_t *edx)
{
	uint32_t leaf = env->regs[R_EAX];

	if (leaf == LEAF_AMD_FEATURES) {
		*ecx |= CPUID_EXT3_PERFCORE;
	} else if (leaf == LEAF_AMD_PERFMON) {
		*eax = 7;	/* PerfMonV2, LbrExtV2, and freezing on a PMI */
		*ebx = PMU_NR_GENERAL | PMU_AMD_LBR_DEPTH << 4;
		*ecx = 0;
		*edx = 0;
	}
}

/* Amend the answer to a CPUID whose operands are still in their registers. */
void x86_pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
		   uint32_t *ecx, uint32_t *edx)
{
	if (!x86_pmu_present(env))
		return;

	if (pmu_kind(env) == PMU_AMD)
		amd_cpuid(env, eax, ebx, ecx, edx);
	else
		intel_cpuid(env, eax, ebx, ecx, edx);
}
