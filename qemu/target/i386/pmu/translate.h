/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The emulated PMU's share of DisasContext. */
#ifndef I386_PMU_TRANSLATE_H
#define I386_PMU_TRANSLATE_H

#include "pmu.h"

struct pmu_disas {
	/* The instruction being translated. */
	bool open;		/* it has yet to be tallied */
	bool relative;		/* gen_jmp_rel() tallies it, at each exit */
	unsigned int branch;	/* its enum pmu_event if taken, or 0 */
	unsigned int cycles;	/* its cost, if it is not a taken branch */

	/* The block. */
	uint64_t cost;		/* of the instructions so far */
	uint64_t ahead;		/* of all of them but the last */
	TCGOp *ahead_op;	/* the move that is to load @ahead */
};

#endif /* I386_PMU_TRANSLATE_H */
