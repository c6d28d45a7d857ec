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
	int opcode;		/* as disas_insn() numbers it */
	target_ulong modrm_at;	/* the address after that */
	unsigned int compare;	/* the last one's length, if it was a CMP or TEST */

	/* The block. */
	uint64_t cost;		/* of the instructions so far */
	uint64_t ahead;		/* of all of them but the last */
	uint64_t last;		/* the offset of the last */
	TCGOp *ahead_op, *last_op;	/* the moves that are to load those two */
};

/* Returns @address, having shown it to the cache if that is in use. */
static inline TCGv gen_pmu_access(uint32_t flags, TCGv address)
{
	if (flags & HF_PMU_CACHE_MASK)
		gen_helper_pmu_access(cpu_env, address);
	return address;
}

/* The translator has fifty of these, each with its DisasContext in "s". */
#define PMU_ACCESS(op, value, address, ...) \
	op(value, gen_pmu_access(s->flags, address), __VA_ARGS__)
#define tcg_gen_qemu_ld_i32(...)	PMU_ACCESS(tcg_gen_qemu_ld_i32, __VA_ARGS__)
#define tcg_gen_qemu_ld_i64(...)	PMU_ACCESS(tcg_gen_qemu_ld_i64, __VA_ARGS__)
#define tcg_gen_qemu_st_i32(...)	PMU_ACCESS(tcg_gen_qemu_st_i32, __VA_ARGS__)
#define tcg_gen_qemu_st_i64(...)	PMU_ACCESS(tcg_gen_qemu_st_i64, __VA_ARGS__)

#endif /* I386_PMU_TRANSLATE_H */
