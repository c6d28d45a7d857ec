// SPDX-License-Identifier: GPL-2.0-or-later
/* The overflow interrupt: what it freezes, and when it arrives. */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/xxhash.h"
#include "cpu.h"
#include "hw/i386/apic.h"
#include "pmu.h"

/*
 * AMD and version 4 freeze by status bits, earlier ones by clearing the enables:
 * SDM 3B, "Freezing LBR and Performance Counters on PMI"; APM 2, 13.1.1.6.
 */
static void pmu_freeze(CPUX86State *env)
{
	bool by_status = pmu_model(env)->version >= 4 || pmu_kind(env) == PMU_AMD;
	struct x86_pmu *pmu = &env->pmu;

	if (pmu->debugctl & DEBUGCTL_FREEZE_LBR) {
		if (by_status)
			pmu->global_status |= STATUS_LBR_FROZEN;
		else
			pmu->debugctl &= ~DEBUGCTL_LBR;
	}
	if (pmu->debugctl & DEBUGCTL_FREEZE_PMC) {
		if (by_status)
			pmu->global_status |= STATUS_PMC_FROZEN;
		else
			pmu->global_ctrl = 0;
	}
}

/* Takes the iothread lock, unless the caller holds it. */
static void pmu_raise(CPUX86State *env, bool pmi)
{
	bool locked = qemu_mutex_iothread_locked();
	CPUState *cs = env_cpu(env);
	uint32_t can_do_io = cs->can_do_io;

	/*
	 * -icount lets only I/O raise an interrupt inside a block, so that runs repeat.
	 * This one depends on nothing but the guest's own instructions.
	 */
	cs->can_do_io = 1;
	if (!locked)
		qemu_mutex_lock_iothread();
	if (pmi)
		apic_deliver_pmi(env_archcpu(env)->apic_state, pmu_kind(env) != PMU_AMD);
	else
		cpu_interrupt(cs, CPU_INTERRUPT_EXITTB);
	if (!locked)
		qemu_mutex_unlock_iothread();
	cs->can_do_io = can_do_io;
}

static void pmu_deliver(CPUX86State *env)
{
	pmu_raise(env, true);
}

/* Have x86_pmu_between_insns() called before the next block. */
void pmu_leave_block(CPUX86State *env)
{
	pmu_raise(env, false);
}

/* The same for the n-th PMI of a CPU in every run with that seed. */
static uint32_t pmu_draw_skid(CPUX86State *env)
{
	const struct pmu_options *options = &env_archcpu(env)->pmu_options;
	uint64_t stream = deposit64(options->seed, 32, 32, env_cpu(env)->cpu_index);

	return qemu_xxhash4(stream, env->pmu.nr_pmis++) % (options->skid + 1);
}

/*
 * A counter has overflowed.  The freeze is at once, and only the interrupt skids;
 * one that is on its way serves this overflow too.  The tally must be empty.
 * Returns whether the PMI has arrived.
 */
bool pmu_request_pmi(CPUX86State *env)
{
	struct x86_pmu *pmu = &env->pmu;

	pmu_freeze(env);
	if (!pmu->skid)
		pmu->skid = pmu_draw_skid(env);
	pmu_reprogram(env);

	if (!pmu->skid)
		pmu_deliver(env);
	return !pmu->skid;
}

/*
 * @insns have completed, with the PMU enabled or not.  The tally must be empty.
 * Returns whether a PMI that was on its way has arrived.
 */
bool pmu_skid(CPUX86State *env, uint32_t insns)
{
	struct x86_pmu *pmu = &env->pmu;

	if (!pmu->skid)
		return false;

	pmu->skid -= MIN(insns, pmu->skid);
	pmu_reprogram(env);

	if (!pmu->skid)
		pmu_deliver(env);
	return !pmu->skid;
}
