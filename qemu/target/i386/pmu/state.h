/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The emulated PMU's share of X86CPU and of CPUX86State.  Only the vCPU's own
 * thread uses the latter.
 */
#ifndef I386_PMU_STATE_H
#define I386_PMU_STATE_H

#define PMU_MAX_GENERAL		8
#define PMU_MAX_FIXED		4
#define PMU_NR_COUNTERS		(PMU_MAX_GENERAL + PMU_MAX_FIXED)
#define PMU_NR_METRICS		8
#define PMU_LBR_DEPTH		32

#define PMU_CACHE_LINE		64
#define PMU_CACHE_WAYS		8
#define PMU_CACHE_SETS		512
#define PMU_PREDICTOR_SIZE	4096

/* Whose registers it has. */
enum pmu_kind {
	PMU_SKYLAKE,
	PMU_ARCH_LBR,
	PMU_AMD,
};

/* Whose event codes it has. */
enum pmu_core {
	PMU_CORE_SKYLAKE,
	PMU_CORE_GOLDEN_COVE,
	PMU_CORE_GRACEMONT,
	PMU_CORE_ZEN4,
};

struct pmu_model {
	enum pmu_kind kind;
	enum pmu_core core;
	unsigned int version;	/* of Intel's architectural perfmon */
	unsigned int nr_general, nr_fixed;
	bool metrics;		/* it has IA32_PERF_METRICS */
	bool xsaves;		/* it has XSAVES, which can save the LBR */
	bool pebs;
	bool hybrid;		/* other CPUs have another kind of core */
};

/* The properties of -cpu. */
struct pmu_options {
	char *model;
	uint8_t version;
	bool counts;		/* if not, it is dead, as under some hypervisors */
	uint32_t skid, seed;
};

struct pmu_counter {
	uint64_t value;
	uint64_t select;	/* IA32_PERFEVTSELx; unused if fixed */

	/* Derived from the control registers by pmu_reprogram(). */
	unsigned int events;	/* enum pmu_event bits; 0 while disabled */
	unsigned int weight;	/* what each of them adds */
	bool in_ring[2];	/* indexed by "outside ring 0" */
	bool interrupts;
	bool adaptive;		/* its PEBS records have the groups of pmu_pebs::config */
};

struct pmu_pebs {
	uint64_t enable, config, area;	/* IA32_PEBS_ENABLE, MSR_PEBS_DATA_CFG, IA32_DS_AREA */
	uint64_t due;		/* the counters that are owed a record */
	uint64_t ip;		/* the instruction at which they overflowed */
};

struct pmu_lbr {
	uint64_t select;	/* the filter; on Intel's architectural LBR, all of _CTL */
	uint64_t amd_config;	/* DbgExtnCfg */
	uint64_t tos;
	uint64_t from[PMU_LBR_DEPTH];
	uint64_t to[PMU_LBR_DEPTH];
	uint64_t info[PMU_LBR_DEPTH];
	uint64_t last_event[3];	/* IA32_LER_FROM_IP, _TO_IP and _INFO */
	uint64_t stamp;		/* the clock at the newest record */
};

/* Each set holds the numbers of its lines plus one, the most recent first. */
struct pmu_cache {
	uint64_t sets[PMU_CACHE_SETS][PMU_CACHE_WAYS];
};

struct pmu_predictor {
	uint8_t taken[PMU_PREDICTOR_SIZE];	/* 0 to 3; taken from 2 on */
	/* The last taken branch that fell to each entry. */
	uint64_t source[PMU_PREDICTOR_SIZE];
	uint64_t target[PMU_PREDICTOR_SIZE];
};

struct x86_pmu {
	/*
	 * Translated code adds PMU_COST() to @tally and looks at nothing else.
	 * Each half starts from its half of @bias, chosen so that its top bit
	 * comes on when the first counter of that kind overflows.
	 */
	uint64_t tally;
	uint64_t bias;
	bool user;		/* @tally was run up outside ring 0 */
	uint64_t clock;		/* cycles that have left @tally */
	uint64_t branch_from;	/* address of the branch being executed */
	uint64_t last_insn;	/* and of the block's last instruction */

	struct pmu_counter counters[PMU_NR_COUNTERS];	/* general, then fixed */
	unsigned int events;	/* all that any counter selects */
	uint64_t fixed_ctrl;
	uint64_t global_ctrl;
	uint64_t global_status;
	uint64_t debugctl;
	uint64_t xss;
	uint64_t metrics[PMU_NR_METRICS];	/* in 255ths of a slot */
	uint32_t skid;		/* instructions until a PMI arrives; 0 if none is to */
	uint64_t nr_pmis;
	struct pmu_pebs pebs;
	struct pmu_lbr lbr;
	struct pmu_cache cache;
	struct pmu_predictor predictor;
};

#endif /* I386_PMU_STATE_H */
