/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How regs_intel.c and regs_amd.c describe an MSR to regs.c. */
#ifndef I386_PMU_REGS_H
#define I386_PMU_REGS_H

#include "pmu.h"

#define REG_DEBUGCTL		0x1d9

enum pmu_access {
	REG_ABSENT,
	REG_PLAIN,
	REG_READ_ONLY,		/* a write faults */
	REG_FIXED_VALUE,	/* a write is dropped */
	REG_SIGN_EXTENDS,	/* a write takes 32 bits */
	REG_CLEARS,		/* a write clears its bits in the value, and a read gives 0 */
	REG_SETS,		/* likewise, but sets them */
	REG_LBR_DEPTH,
	REG_METRICS,
};

struct pmu_reg {
	enum pmu_access access;
	uint64_t *value;
	uint64_t bits;		/* those that exist */
	uint64_t ignored;	/* of the others, those that a write may set without a fault */
	uint64_t (*read)(CPUX86State *env);	/* in place of @value */
};

/* REG(READ_ONLY, .value = &field) */
#define REG(kind, ...)		((struct pmu_reg){ .access = REG_##kind, __VA_ARGS__ })
#define NO_REG			REG(ABSENT)
/* The field, its bits, and any other members. */
#define PLAIN_REG(field, ...)	REG(PLAIN, .value = &(field), .bits = __VA_ARGS__)

struct pmu_reg pmu_intel_reg(CPUX86State *env, uint32_t msr);
struct pmu_reg pmu_amd_reg(CPUX86State *env, uint32_t msr);

#endif /* I386_PMU_REGS_H */
