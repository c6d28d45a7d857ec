// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The compacted format of the XSAVE area, and its instructions: SDM 1, 13.4.3 and
 * 13.8.2 to 13.12.  Included by tcg/fpu_helper.c, which has the code for each of the
 * FPU's components.
 */
#include "pmu.h"

#define XCOMP_COMPACTED		BIT_ULL(63)
#define MXCSR_INITIAL		0x1f80

/* Where @component starts in an area that holds @components.  None needs aligning. */
uint32_t pmu_xsave_offset(uint64_t components, int component)
{
	uint32_t offset = sizeof(X86LegacyXSaveArea) + sizeof(X86XSaveHeader);

	for (int i = XSTATE_YMM_BIT; i < component; i++) {
		if (components & BIT_ULL(i))
			offset += x86_ext_save_areas[i].size;
	}
	return offset;
}

/* Raise the faults that all have in common.  Returns the components that it can reach. */
static uint64_t compacted_begin(CPUX86State *env, target_ulong ptr, bool supervisor,
				uintptr_t ra)
{
	if (!pmu_model(env)->xsaves || !(env->cr[4] & CR4_OSXSAVE_MASK))
		raise_exception_ra(env, EXCP06_ILLOP, ra);
	if (env->cr[0] & CR0_TS_MASK)
		raise_exception_ra(env, EXCP07_PREX, ra);
	if ((supervisor && pmu_in_user(env)) || ptr % 64)
		raise_exception_ra(env, EXCP0D_GPF, ra);

	return env->xcr0 | (supervisor ? env->pmu.xss : 0);
}

/* A component's place.  The first two share the legacy region. */
static target_ulong component_at(target_ulong area, uint64_t components, int i)
{
	return i < XSTATE_YMM_BIT ? area : area + pmu_xsave_offset(components, i);
}

static void save_component(CPUX86State *env, int i, target_ulong ptr, uintptr_t ra)
{
	switch (i) {
	case XSTATE_FP_BIT:
		do_xsave_fpu(env, ptr, ra);
		break;
	case XSTATE_SSE_BIT:
		do_xsave_mxcsr(env, ptr, ra);
		do_xsave_sse(env, ptr, ra);
		break;
	case XSTATE_YMM_BIT:
		do_xsave_ymmh(env, ptr, ra);
		break;
	case XSTATE_BNDREGS_BIT:
		do_xsave_bndregs(env, ptr, ra);
		break;
	case XSTATE_BNDCSR_BIT:
		do_xsave_bndcsr(env, ptr, ra);
		break;
	case XSTATE_PKRU_BIT:
		do_xsave_pkru(env, ptr, ra);
		break;
	case XSTATE_ARCH_LBR_BIT:
		pmu_lbr_xsave(env, ptr, ra);
		break;
	}
}

static void set_pkru(CPUX86State *env, uint32_t pkru)
{
	if (env->pkru != pkru)
		tlb_flush(env_cpu(env));
	env->pkru = pkru;
}

static void load_component(CPUX86State *env, int i, target_ulong ptr, uintptr_t ra)
{
	switch (i) {
	case XSTATE_FP_BIT:
		do_xrstor_fpu(env, ptr, ra);
		break;
	case XSTATE_SSE_BIT:
		do_xrstor_mxcsr(env, ptr, ra);
		do_xrstor_sse(env, ptr, ra);
		break;
	case XSTATE_YMM_BIT:
		do_xrstor_ymmh(env, ptr, ra);
		break;
	case XSTATE_BNDREGS_BIT:
		do_xrstor_bndregs(env, ptr, ra);
		env->hflags |= HF_MPX_IU_MASK;
		break;
	case XSTATE_BNDCSR_BIT:
		do_xrstor_bndcsr(env, ptr, ra);
		cpu_sync_bndcs_hflags(env);
		break;
	case XSTATE_PKRU_BIT:
		set_pkru(env, cpu_ldl_data_ra(env, ptr, ra));
		break;
	case XSTATE_ARCH_LBR_BIT:
		pmu_lbr_xrstor(env, ptr, true, ra);
		break;
	}
}

static void init_component(CPUX86State *env, int i, uintptr_t ra)
{
	switch (i) {
	case XSTATE_FP_BIT:
		do_fninit(env);
		memset(env->fpregs, 0, sizeof(env->fpregs));
		break;
	case XSTATE_SSE_BIT:
		cpu_set_mxcsr(env, MXCSR_INITIAL);
		do_clear_sse(env);
		break;
	case XSTATE_YMM_BIT:
		do_clear_ymmh(env);
		break;
	case XSTATE_BNDREGS_BIT:
		memset(env->bnd_regs, 0, sizeof(env->bnd_regs));
		env->hflags &= ~HF_MPX_IU_MASK;
		break;
	case XSTATE_BNDCSR_BIT:
		memset(&env->bndcs_regs, 0, sizeof(env->bndcs_regs));
		cpu_sync_bndcs_hflags(env);
		break;
	case XSTATE_PKRU_BIT:
		set_pkru(env, 0);
		break;
	case XSTATE_ARCH_LBR_BIT:
		pmu_lbr_xrstor(env, 0, false, ra);
		break;
	}
}

/* XSAVEC, or XSAVES if @supervisor. */
void helper_xsave_compacted(CPUX86State *env, target_ulong ptr, uint64_t mask,
			    uint32_t supervisor)
{
	uintptr_t ra = GETPC();
	uint64_t requested = mask & compacted_begin(env, ptr, supervisor, ra);
	uint64_t saved = requested & get_xinuse(env);

	if ((saved & XSTATE_ARCH_LBR_MASK) && !pmu_lbr_in_use(&env->pmu.lbr))
		saved &= ~XSTATE_ARCH_LBR_MASK;

	for (uint64_t left = saved; left; left &= left - 1)
		save_component(env, ctz64(left), component_at(ptr, requested, ctz64(left)), ra);

	cpu_stq_data_ra(env, ptr + XO(header.xstate_bv), saved, ra);
	cpu_stq_data_ra(env, ptr + XO(header.xcomp_bv), requested | XCOMP_COMPACTED, ra);
}

static void xrstor_compacted(CPUX86State *env, target_ulong ptr, uint64_t mask,
			     bool supervisor, uintptr_t ra)
{
	uint64_t enabled = compacted_begin(env, ptr, supervisor, ra);
	uint64_t saved = cpu_ldq_data_ra(env, ptr + XO(header.xstate_bv), ra);
	uint64_t layout = cpu_ldq_data_ra(env, ptr + XO(header.xcomp_bv), ra);
	uint64_t reserved = 0;

	for (size_t i = XO(header.reserve0); i < XO(header) + sizeof(X86XSaveHeader); i += 8)
		reserved |= cpu_ldq_data_ra(env, ptr + i, ra);
	if ((layout & ~enabled) != XCOMP_COMPACTED || (saved & ~layout) || reserved)
		raise_exception_ra(env, EXCP0D_GPF, ra);

	for (uint64_t left = mask & enabled; left; left &= left - 1) {
		int i = ctz64(left);

		if (saved & BIT_ULL(i))
			load_component(env, i, component_at(ptr, layout, i), ra);
		else
			init_component(env, i, ra);
	}
}

void helper_xrstors(CPUX86State *env, target_ulong ptr, uint64_t mask)
{
	xrstor_compacted(env, ptr, mask, true, GETPC());
}

/* XRSTOR takes either format.  Returns false if it is the standard one, or faults as that. */
static bool xrstor_if_compacted(CPUX86State *env, target_ulong ptr, uint64_t mask, uintptr_t ra)
{
	if (!pmu_model(env)->xsaves || !(env->cr[4] & CR4_OSXSAVE_MASK) || ptr % 64 ||
	    !(cpu_ldq_data_ra(env, ptr + XO(header.xcomp_bv), ra) & XCOMP_COMPACTED))
		return false;

	xrstor_compacted(env, ptr, mask, false, ra);
	return true;
}
