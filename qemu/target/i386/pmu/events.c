// SPDX-License-Identifier: GPL-2.0-or-later
/* From the control registers to what each counter counts. */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "cpu.h"
#include "pmu.h"

#define SELECT_USR		BIT_ULL(16)
#define SELECT_OS		BIT_ULL(17)
#define SELECT_PIN		BIT_ULL(19)
#define SELECT_INT		BIT_ULL(20)
#define SELECT_ANY_THREAD	BIT_ULL(21)
#define SELECT_ENABLE		BIT_ULL(22)
#define SELECT_AMD_GUEST	BIT_ULL(40)
#define SELECT_AMD_HOST		BIT_ULL(41)
/* The rest name the event: code, unit mask, edge, inv, cmask and TSX bits. */
#define SELECT_CONTROLS		(SELECT_USR | SELECT_OS | SELECT_PIN | \
				 SELECT_INT | SELECT_ANY_THREAD | SELECT_ENABLE | \
				 SELECT_AMD_GUEST | SELECT_AMD_HOST)

/*
 * An event code that no CPU has.  Its counters obey only their own enable bit,
 * so they can measure code that disables the PMU while it runs.
 */
#define SELECT_CODE		0xff
#define CODE_FREE_RUNNING	0xff

/* Each fixed counter has four bits of IA32_FIXED_CTR_CTRL. */
#define FIXED_OS		BIT(0)
#define FIXED_USR		BIT(1)
#define FIXED_INT		BIT(3)
#define FIXED_ADAPTIVE		BIT_ULL(32)

#define CONDITIONAL	(PMU_JCC_TAKEN | PMU_JCC_NOT_TAKEN)
#define NEAR_CALL	(PMU_REL_CALL | PMU_IND_CALL)
#define NEAR_TAKEN	(PMU_JCC_TAKEN | NEAR_CALL | PMU_RETURN | \
			 PMU_REL_JMP | PMU_IND_JMP)
#define ALL_BRANCHES	(NEAR_TAKEN | PMU_JCC_NOT_TAKEN | PMU_FAR)

struct event_code {
	uint64_t code;
	unsigned int events;
};

/* The clock never changes speed, so reference cycles are cycles. */
static const struct event_code intel_events[] = {
	{ 0x003c, PMU_CYCLE },		/* CPU_CLK_UNHALTED.THREAD_P */
	{ 0x013c, PMU_CYCLE },		/* CPU_CLK_UNHALTED.REF_XCLK */
	{ 0x00c0, PMU_INSTRUCTION },	/* INST_RETIRED.ANY_P */
	{ 0x4f2e, PMU_CACHE_REFERENCE },	/* LONGEST_LAT_CACHE.REFERENCE */
	{ 0x412e, PMU_CACHE_MISS },	/* LONGEST_LAT_CACHE.MISS */
	{ 0x00c5, PMU_BRANCH_MISS },	/* BR_MISP_RETIRED.ALL_BRANCHES */
	{ 0x00c4, ALL_BRANCHES },	/* BR_INST_RETIRED.ALL_BRANCHES */
	{ }
};

static const struct event_code skylake_events[] = {
	{ 0x01c0, PMU_INSTRUCTION },	/* INST_RETIRED.PREC_DIST */
	{ 0x01c4, CONDITIONAL },	/* BR_INST_RETIRED.* from here on */
	{ 0x02c4, NEAR_CALL },
	{ 0x04c4, ALL_BRANCHES },
	{ 0x08c4, PMU_RETURN },
	{ 0x10c4, PMU_JCC_NOT_TAKEN },
	{ 0x20c4, NEAR_TAKEN },
	{ 0x40c4, PMU_FAR },
	{ }
};

static const struct event_code golden_cove_events[] = {
	{ 0x01a4, PMU_CYCLE | PMU_SLOTS },	/* TOPDOWN.SLOTS_P */
	{ 0x01c4, PMU_JCC_TAKEN },	/* BR_INST_RETIRED.* from here on */
	{ 0x02c4, NEAR_CALL },
	{ 0x08c4, PMU_RETURN },
	{ 0x10c4, PMU_JCC_NOT_TAKEN },
	{ 0x11c4, CONDITIONAL },
	{ 0x20c4, NEAR_TAKEN },
	{ 0x40c4, PMU_FAR },
	{ }
};

static const struct event_code gracemont_events[] = {
	{ 0x7ec4, CONDITIONAL },	/* BR_INST_RETIRED.* */
	{ 0xbfc4, PMU_FAR },
	{ 0xc0c4, NEAR_TAKEN },
	{ 0xf7c4, PMU_RETURN },
	{ 0xf9c4, NEAR_CALL },
	{ 0xfec4, PMU_JCC_TAKEN },
	{ }
};

static const struct event_code zen4_events[] = {
	{ 0x0076, PMU_CYCLE },
	{ 0x100000120, PMU_CYCLE },	/* at the P0 frequency */
	{ 0x00c0, PMU_INSTRUCTION },
	{ 0xff60, PMU_CACHE_REFERENCE },
	{ 0x0964, PMU_CACHE_MISS },
	{ 0x00c2, ALL_BRANCHES },
	{ 0x00c3, PMU_BRANCH_MISS },
	{ }
};

static const struct event_code free_running_events[] = {
	{ 0x01ff, PMU_INSTRUCTION },
	{ 0x02ff, PMU_MSR_ACCESS },
	{ 0x03ff, NEAR_TAKEN },
	{ }
};

static const struct event_code *const core_events[] = {
	[PMU_CORE_SKYLAKE] = skylake_events,
	[PMU_CORE_GOLDEN_COVE] = golden_cove_events,
	[PMU_CORE_GRACEMONT] = gracemont_events,
	[PMU_CORE_ZEN4] = zen4_events,
};

static const unsigned int fixed_events[PMU_MAX_FIXED] = {
	PMU_INSTRUCTION, PMU_CYCLE, PMU_CYCLE, PMU_CYCLE | PMU_SLOTS,
};

static GHashTable *reported;
static GMutex reported_lock;

/*
 * A CPU has no way to refuse an event select, so the guest will read a zero.
 * Tell the user that it is no measurement, once for each event.
 */
static void report_not_modelled(uint64_t code)
{
	g_mutex_lock(&reported_lock);
	if (!reported)
		reported = g_hash_table_new(NULL, NULL);
	if (g_hash_table_add(reported, GSIZE_TO_POINTER(code)))
		warn_report("PMU event r%" PRIx64 " is not modelled: its count stays 0. %s",
			    code, "Use a generic hardware event, with no cmask or inv.");
	g_mutex_unlock(&reported_lock);
}

static unsigned int find_events(const struct event_code *known, uint64_t code)
{
	while (known->events && known->code != code)
		known++;
	return known->events;
}

static unsigned int select_events(CPUX86State *env, uint64_t select)
{
	uint64_t code = select & ~SELECT_CONTROLS;
	unsigned int events;

	/* All that runs here is taken for the host. */
	if (!(select & SELECT_ENABLE) ||
	    (select & (SELECT_AMD_GUEST | SELECT_AMD_HOST)) == SELECT_AMD_GUEST)
		return 0;

	events = find_events(free_running_events, code) ?:
		 find_events(core_events[pmu_model(env)->core], code);
	if (!events && pmu_kind(env) != PMU_AMD)
		events = find_events(intel_events, code);
	if (!events)
		report_not_modelled(code);
	return events;
}

static void program_general(CPUX86State *env, struct pmu_counter *c)
{
	/* On AMD that bit is a part of the event's code. */
	c->adaptive = pmu_model(env)->pebs && (c->select & SELECT_ADAPTIVE);
	c->events = select_events(env, c->select & ~(c->adaptive ? SELECT_ADAPTIVE : 0));
	c->in_ring[false] = c->select & SELECT_OS;
	c->in_ring[true] = c->select & SELECT_USR;
	c->interrupts = c->select & SELECT_INT;
}

static void program_fixed(struct pmu_counter *c, int n, uint64_t fixed_ctrl)
{
	unsigned int ctrl = extract64(fixed_ctrl, 4 * n, 4);

	c->events = ctrl & (FIXED_OS | FIXED_USR) ? fixed_events[n] : 0;
	c->in_ring[false] = ctrl & FIXED_OS;
	c->in_ring[true] = ctrl & FIXED_USR;
	c->interrupts = ctrl & FIXED_INT;
	c->adaptive = fixed_ctrl & FIXED_ADAPTIVE << 4 * n;
}

/*
 * Act on the control registers.  The tally must be empty.  HF_PMU_MASK selects
 * blocks that count, and HF_PMU_CACHE_MASK those that report their accesses, so
 * that what is not used costs nothing.  They take effect at the next block.
 */
void pmu_reprogram(CPUX86State *env)
{
	struct x86_pmu *pmu = &env->pmu;

	pmu->events = 0;
	for (int i = 0; i < PMU_NR_COUNTERS; i++) {
		struct pmu_counter *c = &pmu->counters[i];
		bool enabled = (pmu->global_ctrl & pmu_global_bit(i)) &&
			       !(pmu->global_status & STATUS_PMC_FROZEN) &&
			       env_archcpu(env)->pmu_options.counts;

		if (!enabled && (c->select & SELECT_CODE) != CODE_FREE_RUNNING)
			c->events = 0;
		else if (i < PMU_MAX_GENERAL)
			program_general(env, c);
		else
			program_fixed(c, i - PMU_MAX_GENERAL, pmu->fixed_ctrl);
		c->weight = c->events & PMU_SLOTS ? PMU_SLOTS_PER_CYCLE : 1;
		pmu->events |= c->events;
	}
	pmu_rebias(env);

	env->hflags &= ~(HF_PMU_MASK | HF_PMU_CACHE_MASK);
	if (pmu->events || pmu->skid || pmu_lbr_enabled(env))
		env->hflags |= HF_PMU_MASK;
	if (pmu->events & (PMU_CACHE_REFERENCE | PMU_CACHE_MISS))
		env->hflags |= HF_PMU_CACHE_MASK;
}
