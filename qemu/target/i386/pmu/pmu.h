/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PMU and LBR for TCG, with the registers of Skylake, Sapphire Rapids, Alder
 * Lake or Zen 4.
 *
 *	model.c		chooses among those
 *	cpuid.c		tells the guest
 *	translate.c.inc	makes translated code tally instructions and cycles
 *	count.c		moves the tally into the counters
 *	pmi.c		the overflow interrupt: what it freezes, and its skid
 *	pebs.c		writes a record at an overflow, in place of the interrupt
 *	events.c	says what an event select counts
 *	topdown.c	shares the slots out among the metrics
 *	lbr.c		records branches
 *	lbr_xsave.c	the LBR as a state component of XSAVES
 *	xsaves.c.inc	XSAVES, XRSTORS and XSAVEC, which TCG lacks
 *	misses.c	a data cache and a branch predictor, to count their misses
 *	regs.c		RDMSR, WRMSR and RDPMC, and their faults
 *	regs_intel.c	which MSRs and bits Intel's CPUs have
 *	regs_amd.c	and AMD's
 *	int3.c		mends a race of TCG's that attaching a probe runs into
 *
 * "SDM" is Intel's Software Developer's Manual, and "APM" is AMD's Architecture
 * Programmer's Manual.  The chapters of the SDM's volume 3 are renumbered often,
 * so its sections are cited by title.
 *
 * Everything runs in the vCPU's thread and needs no lock of its own.
 */
#ifndef I386_PMU_H
#define I386_PMU_H

#include "cpu.h"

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
	PMU_SLOTS		= BIT(14),	/* with PMU_CYCLE: count its slots */
};

/* With a branch's event, helper_pmu_branch() gets the length of a CMP or TEST before it. */
#define PMU_FUSED_SHIFT		16

/* What the predictor made of a branch. */
struct pmu_guess {
	bool made;		/* the branch is conditional or indirect */
	bool wrong;
	uint64_t wrong_target;	/* where it jumped by mistake, or 0 */
};

/* The cost model, in cycles.  Documentation/emulator.rst repeats it. */
#define PMU_CYCLES_PLAIN	1	/* also each round of a REP */
#define PMU_CYCLES_TAKEN	2
#define PMU_CYCLES_RDPMC	20
#define PMU_CYCLES_FAR		30
#define PMU_CYCLES_MSR		50
#define PMU_CYCLES_SMALL_CORE	10	/* what Gracemont adds to RDPMC and to FAR */
#define PMU_SLOTS_PER_CYCLE	6

/* An addend for x86_pmu::tally, and the bits that say a counter is due. */
#define PMU_COST(insns, cycles)	((uint64_t)(cycles) << 32 | (insns))
#define PMU_TALLY_LIMIT		BIT_ULL(31)
#define PMU_TALLY_DUE		PMU_COST(PMU_TALLY_LIMIT, PMU_TALLY_LIMIT)

#define PMU_COUNTER_BITS	48
#define PMU_COUNTER_MASK	MAKE_64BIT_MASK(0, PMU_COUNTER_BITS)

#define PMU_SLOTS_COUNTER	(PMU_MAX_GENERAL + 3)

#define PMU_AMD_LBR_DEPTH	16
#define PMU_ARCH_LBR_CTL_BITS	0x7f000f

#define DEBUGCTL_LBR		BIT_ULL(0)
#define DEBUGCTL_BTF		BIT_ULL(1)
#define DEBUGCTL_FREEZE_LBR	BIT_ULL(11)
#define DEBUGCTL_FREEZE_PMC	BIT_ULL(12)
#define AMD_CONFIG_LBR		BIT_ULL(6)
#define GLOBAL_METRICS		BIT_ULL(48)
#define STATUS_LBR_FROZEN	BIT_ULL(58)
#define STATUS_PMC_FROZEN	BIT_ULL(59)
#define STATUS_PEBS_BUFFER	BIT_ULL(62)
#define SELECT_ADAPTIVE		BIT_ULL(34)

/* A counter's bit in IA32_PERF_GLOBAL_CTRL and _STATUS. */
static inline uint64_t pmu_global_bit(int counter)
{
	if (counter < PMU_MAX_GENERAL)
		return BIT_ULL(counter);
	return BIT_ULL(32 + counter - PMU_MAX_GENERAL);
}

/* The later LBRs number their records from the newest. */
static inline unsigned int pmu_lbr_index(const struct pmu_lbr *lbr, unsigned int age)
{
	return (lbr->tos - age) % PMU_LBR_DEPTH;
}

static inline bool pmu_in_user(const CPUX86State *env)
{
	return env->hflags & HF_CPL_MASK;
}

/* All zeros unless x86_pmu_present(). */
static inline const struct pmu_model *pmu_model(CPUX86State *env)
{
	return &env_archcpu(env)->pmu_model;
}

static inline enum pmu_kind pmu_kind(CPUX86State *env)
{
	return pmu_model(env)->kind;
}

/* CPUs share translated code, so helpers tally what a small core costs more. */
static inline void pmu_tally_small_core(CPUX86State *env)
{
	if (pmu_model(env)->core == PMU_CORE_GRACEMONT)
		env->pmu.tally += PMU_COST(0, PMU_CYCLES_SMALL_CORE);
}

static inline bool x86_pmu_present(CPUX86State *env)
{
	return pmu_model(env)->nr_general;
}

/* For the rest of QEMU. */
void x86_pmu_reset(CPUX86State *env);
bool x86_pmu_realize(CPUX86State *env, Error **errp);
void x86_pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
		   uint32_t *ecx, uint32_t *edx);
bool x86_pmu_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *val, uintptr_t retaddr);
bool x86_pmu_wrmsr(CPUX86State *env, uint32_t msr, uint64_t val, uintptr_t retaddr);
void x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr);
void x86_pmu_msr_access(CPUX86State *env);
bool x86_pmu_sync(CPUX86State *env);
bool x86_pmu_between_insns(CPUX86State *env);
void x86_pmu_interrupt(CPUX86State *env, uint64_t from, bool is_insn, bool is_debug);
void x86_recheck_int3(CPUX86State *env, uintptr_t retaddr);

/* Between the model's own files. */
void pmu_rebias(CPUX86State *env);
void pmu_reprogram(CPUX86State *env);
void pmu_take_back_wrmsr(CPUX86State *env);
uint64_t pmu_clock(const struct x86_pmu *pmu);
bool pmu_request_pmi(CPUX86State *env);
bool pmu_skid(CPUX86State *env, uint32_t insns);
void pmu_leave_block(CPUX86State *env);
void pmu_pebs_arm(CPUX86State *env, int counter);
bool pmu_pebs_assist(CPUX86State *env);
void pmu_metrics_add(struct x86_pmu *pmu, uint64_t insns, uint64_t cycles);
uint64_t pmu_metrics_read(CPUX86State *env);
void pmu_metrics_write(struct x86_pmu *pmu, uint64_t fractions);
bool pmu_lbr_enabled(CPUX86State *env);
void pmu_lbr_stop(CPUX86State *env);
void pmu_lbr_clear(struct pmu_lbr *lbr);
void pmu_lbr_branch(CPUX86State *env, enum pmu_event event, unsigned int fused,
		    struct pmu_guess guess);
void pmu_lbr_interrupt(CPUX86State *env, bool from_user);
bool pmu_lbr_in_use(const struct pmu_lbr *lbr);
void pmu_lbr_xsave(CPUX86State *env, target_ulong ptr, uintptr_t retaddr);
void pmu_lbr_xrstor(CPUX86State *env, target_ulong ptr, bool load, uintptr_t retaddr);
uint32_t pmu_xsave_offset(uint64_t components, int component);
bool pmu_cache_misses(struct pmu_cache *cache, uint64_t address);
struct pmu_guess pmu_predict(CPUX86State *env, enum pmu_event kind);

#endif /* I386_PMU_H */
