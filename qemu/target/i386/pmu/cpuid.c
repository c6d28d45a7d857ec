// SPDX-License-Identifier: GPL-2.0-or-later
/* How the guest finds the PMU: SDM 2A, "CPUID", and APM 2, 13.1.8 and 13.2. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "pmu.h"

#define LEAF_FEATURES		0x7
#define LEAF_PERFMON		0xa
#define LEAF_XSAVE		0xd
#define LEAF_CORE_TYPE		0x1a
#define LEAF_ARCH_LBR		0x1c
#define LEAF_AMD_FEATURES	0x80000001
#define LEAF_AMD_PERFMON	0x80000022

#define FEATURES_HYBRID		BIT(15)
#define PERFMON_NO_ANY_THREAD	BIT(15)
#define XSAVE_SUPERVISOR	BIT(0)
#define CORE_TYPE_GRACEMONT	0x20000001
#define CORE_TYPE_GOLDEN_COVE	0x40000001
#define LBR_LOST_IN_DEEP_SLEEP	BIT(30)

/* So many architectural events are listed, and none as missing.  Slots are the next. */
#define NR_ARCH_EVENTS		7

/* Alder Lake lists on every core what both kinds have.  Drivers know the rest. */
#define HYBRID_NR_GENERAL	6
#define HYBRID_NR_FIXED		3

static void perfmon_leaf(const struct pmu_model *model, uint32_t *eax, uint32_t *ebx,
			 uint32_t *ecx, uint32_t *edx)
{
	unsigned int general = model->hybrid ? HYBRID_NR_GENERAL : model->nr_general;
	unsigned int fixed = model->hybrid ? HYBRID_NR_FIXED : model->nr_fixed;
	unsigned int events = NR_ARCH_EVENTS + (model->metrics && !model->hybrid);

	*eax = model->version | general << 8 | PMU_COUNTER_BITS << 16 | events << 24;
	*ebx = 0;
	/* Version 5 lists the fixed counters one by one too. */
	*ecx = model->version >= 5 ? BIT(fixed) - 1 : 0;
	*edx = fixed | PMU_COUNTER_BITS << 5;
	if (model->core != PMU_CORE_SKYLAKE)
		*edx |= PERFMON_NO_ANY_THREAD;
}

/* SDM 1, 13.2. */
static void xsave_leaf(CPUX86State *env, uint32_t subleaf, uint32_t *eax, uint32_t *ebx,
		       uint32_t *ecx)
{
	if (subleaf == 1) {
		*eax |= CPUID_XSAVE_XSAVEC | CPUID_XSAVE_XSAVES;
		*ebx = pmu_xsave_offset(env->xcr0 | env->pmu.xss, XSAVE_STATE_AREA_COUNT);
		*ecx = XSTATE_ARCH_LBR_MASK;
	} else if (subleaf == XSTATE_ARCH_LBR_BIT) {
		*eax = sizeof(XSavesArchLBR);
		*ebx = 0;
		*ecx = XSAVE_SUPERVISOR;
	}
}

static void intel_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
			uint32_t *ecx, uint32_t *edx)
{
	uint32_t leaf = env->regs[R_EAX], subleaf = env->regs[R_ECX];
	const struct pmu_model *model = pmu_model(env);
	bool arch_lbr = model->kind == PMU_ARCH_LBR;

	if (leaf == 1) {
		*ecx |= CPUID_EXT_PDCM | (model->pebs ? CPUID_EXT_DTES64 : 0);
		*edx |= model->pebs ? CPUID_DTS : 0;
	} else if (leaf == LEAF_PERFMON) {
		perfmon_leaf(model, eax, ebx, ecx, edx);
	} else if (arch_lbr && leaf == LEAF_FEATURES && !subleaf) {
		*edx |= CPUID_7_0_EDX_ARCH_LBR | (model->hybrid ? FEATURES_HYBRID : 0);
	} else if (model->xsaves && leaf == LEAF_XSAVE) {
		xsave_leaf(env, subleaf, eax, ebx, ecx);
	} else if (model->hybrid && leaf == LEAF_CORE_TYPE) {
		*eax = model->core == PMU_CORE_GRACEMONT ? CORE_TYPE_GRACEMONT :
							   CORE_TYPE_GOLDEN_COVE;
	} else if (arch_lbr && leaf == LEAF_ARCH_LBR) {
		*eax = BIT(PMU_LBR_DEPTH / 8 - 1);	/* its one depth */
		if (model->core != PMU_CORE_SKYLAKE)
			*eax |= LBR_LOST_IN_DEEP_SLEEP;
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
		*ebx = pmu_model(env)->nr_general | PMU_AMD_LBR_DEPTH << 4;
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
