// SPDX-License-Identifier: GPL-2.0-or-later
/* The architectural LBR as state component 15 of XSAVES: SDM 1, 13.5.12 and 13.6. */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/cpu_ldst.h"
#include "tcg/helper-tcg.h"
#include "pmu.h"

#define DEPTH_BITS	0x38

/* The component's words. */
enum {
	CTL,
	DEPTH,
	LAST_EVENT,
	RECORDS = LAST_EVENT + 3,
	NR_WORDS = RECORDS + 3 * PMU_LBR_DEPTH,
};

static_assert(NR_WORDS * sizeof(uint64_t) == sizeof(XSavesArchLBR), "CPUID reports this size");

/* If not, XSAVES leaves the component's memory as it was. */
bool pmu_lbr_in_use(const struct pmu_lbr *lbr)
{
	return lbr->select || !buffer_is_zero(lbr->last_event, sizeof(lbr->last_event)) ||
	       !buffer_is_zero(lbr->from, sizeof(lbr->from)) ||
	       !buffer_is_zero(lbr->to, sizeof(lbr->to)) ||
	       !buffer_is_zero(lbr->info, sizeof(lbr->info));
}

/* The LBR goes on recording: it is only Processor Trace that XSAVES stops. */
void pmu_lbr_xsave(CPUX86State *env, target_ulong ptr, uintptr_t retaddr)
{
	const struct pmu_lbr *lbr = &env->pmu.lbr;
	uint64_t words[NR_WORDS] = { [CTL] = lbr->select, [DEPTH] = PMU_LBR_DEPTH };

	memcpy(&words[LAST_EVENT], lbr->last_event, sizeof(lbr->last_event));
	for (int age = 0; age < PMU_LBR_DEPTH; age++) {
		uint64_t *record = &words[RECORDS + 3 * age];
		unsigned int i = pmu_lbr_index(lbr, age);

		record[0] = lbr->from[i];
		record[1] = lbr->to[i];
		record[2] = lbr->info[i];
	}

	for (int i = 0; i < NR_WORDS; i++)
		cpu_stq_data_ra(env, ptr + i * sizeof(*words), words[i], retaddr);
}

/* Load the component, or else zero it.  IA32_LBR_CTL is a part of it. */
void pmu_lbr_xrstor(CPUX86State *env, target_ulong ptr, bool load, uintptr_t retaddr)
{
	struct pmu_lbr *lbr = &env->pmu.lbr;
	uint64_t words[NR_WORDS] = {};

	for (int i = 0; load && i < NR_WORDS; i++)
		words[i] = cpu_ldq_data_ra(env, ptr + i * sizeof(*words), retaddr);
	if ((words[CTL] & ~PMU_ARCH_LBR_CTL_BITS) || (words[DEPTH] & ~DEPTH_BITS))
		raise_exception_ra(env, EXCP0D_GPF, retaddr);

	x86_pmu_sync(env);
	lbr->select = words[CTL];
	memcpy(lbr->last_event, &words[LAST_EVENT], sizeof(lbr->last_event));

	/* Records that were saved at another depth are dropped. */
	pmu_lbr_clear(lbr);
	for (int age = 0; words[DEPTH] == PMU_LBR_DEPTH && age < PMU_LBR_DEPTH; age++) {
		const uint64_t *record = &words[RECORDS + 3 * age];
		unsigned int i = pmu_lbr_index(lbr, age);

		lbr->from[i] = record[0];
		lbr->to[i] = record[1];
		lbr->info[i] = record[2];
	}
	pmu_reprogram(env);
}
