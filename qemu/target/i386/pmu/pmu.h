/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PMU and LBR for TCG, with the registers of Skylake, of a later Intel CPU, or
 * of Zen 4.
 *
 *	translate.c.inc	makes translated code tally instructions and cycles
 *	count.c		moves the tally into the counters and raises the PMI
 *	events.c	says what an event select counts
 *	lbr.c		records branches
 *	misses.c	a data cache and a branch predictor, to count their misses
 *	cpuid.c		chooses among those three, and tells the guest
 *	regs.c		the MSRs and RDPMC
 *	int3.c		mends a race of TCG's that attaching a probe runs into
 *
 * Everything runs in the vCPU's thread and needs no lock of its own.
 */
#ifndef I386_PMU_H
#define I386_PMU_H

#include "cpu.h"

enum pmu_kind {
	PMU_SKYLAKE,
	PMU_ARCH_LBR,
	PMU_AMD,
};

/* What the model can tell apart.  A counter selects any set of these. */
enum pmu_event {
	PMU_INSTRUCTION		= BIT(0),
	PMU_CYCLE		= BIT(1),
	PMU_JCC_TAKEN		= BIT(2),
	PMU_JCC_NOT_TAKEN	= BIT(3),
	PMU_REL_CALL		= BIT(4),
	PMU_IND_CALL		= BIT(5),
	PMU_RETURN		= BIT(6),
	PMU_REL_JMP		= BIT(7),
	PMU_IND_JMP		= BIT(8),
	PMU_FAR			= BIT(9),
	PMU_MSR_ACCESS		= BIT(10),
	PMU_CACHE_REFERENCE	= BIT(11),
	PMU_CACHE_MISS		= BIT(12),
	PMU_BRANCH_MISS		= BIT(13),
};

/* The cost model, in cycles.  Documentation/emulator.rst repeats it. */
#define PMU_CYCLES_PLAIN	1	/* also each round of a REP */
#define PMU_CYCLES_TAKEN	2
#define PMU_CYCLES_RDPMC	20
#define PMU_CYCLES_FAR		30
#define PMU_CYCLES_MSR		50

/* An addend for x86_pmu::tally, and the bits that say a counter is due. */
#define PMU_COST(insns, cycles)	((uint64_t)(cycles) << 32 | (insns))
#define PMU_TALLY_LIMIT		BIT_ULL(31)
#define PMU_TALLY_DUE		PMU_COST(PMU_TALLY_LIMIT, PMU_TALLY_LIMIT)

#define PMU_COUNTER_BITS	48
#define PMU_COUNTER_MASK	MAKE_64BIT_MASK(0, PMU_COUNTER_BITS)

#define PMU_AMD_LBR_DEPTH	16

#define DEBUGCTL_LBR		BIT_ULL(0)
#define DEBUGCTL_FREEZE_LBR	BIT_ULL(11)
#define DEBUGCTL_FREEZE_PMC	BIT_ULL(12)
#define STATUS_LBR_FROZEN	BIT_ULL(58)
#define STATUS_PMC_FROZEN	BIT_ULL(59)

/* A counter's bit in IA32_PERF_GLOBAL_CTRL and _STATUS. */
static inline uint64_t pmu_global_bit(int counter)
{
	if (counter < PMU_NR_GENERAL)
		return BIT_ULL(counter);
	return BIT_ULL(32 + counter - PMU_NR_GENERAL);
}

static inline bool pmu_in_user(const CPUX86State *env)
{
	return env->hflags & HF_CPL_MASK;
}

static inline enum pmu_kind pmu_kind(CPUX86State *env)
{
	if (IS_AMD_CPU(env))
		return PMU_AMD;
	return env_archcpu(env)->pmu_version >= 5 ? PMU_ARCH_LBR : PMU_SKYLAKE;
}

/* For the rest of QEMU. */
bool x86_pmu_present(CPUX86State *env);
bool x86_pmu_realize(CPUX86State *env, Error **errp);
void x86_pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
		   uint32_t *ecx, uint32_t *edx);
bool x86_pmu_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *val);
bool x86_pmu_wrmsr(CPUX86State *env, uint32_t msr, uint64_t val);
void x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr);
void x86_pmu_msr_access(CPUX86State *env);
bool x86_pmu_sync(CPUX86State *env);
void x86_pmu_interrupt(CPUX86State *env, uint64_t from, bool is_insn);
void x86_recheck_int3(CPUX86State *env, uintptr_t retaddr);

/* Between the model's own files. */
void pmu_rebias(CPUX86State *env);
void pmu_reprogram(CPUX86State *env);
uint64_t pmu_clock(const struct x86_pmu *pmu);
bool pmu_lbr_enabled(CPUX86State *env);
void pmu_lbr_record(CPUX86State *env, enum pmu_event kind, bool from_user);
bool pmu_cache_misses(struct pmu_cache *cache, uint64_t address);
bool pmu_mispredicts(CPUX86State *env, enum pmu_event kind);

#endif /* I386_PMU_H */
