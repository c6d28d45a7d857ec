// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Attaching a probe to a function that another CPU is running.
 *
 * TCG throws a page's blocks away before a store to it, not after.  So another
 * vCPU can translate the old bytes in between, and keep that block for good.
 * Linux patches its text in three stores, of which the last removes an INT3, and
 * dies of a trap at an address where it has none.  The first two need no help:
 * the third follows them, after a barrier on every CPU.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "tcg/tcg.h"
#include "pmu.h"

#define OPCODE_INT3	0xcc

/* An INT3 at env->eip is about to trap.  If it is gone, translate it again. */
void x86_recheck_int3(CPUX86State *env, uintptr_t retaddr)
{
	if (cpu_ldub_code(env, env->segs[R_CS].base + env->eip) == OPCODE_INT3)
		return;

	tb_phys_invalidate(tcg_tb_lookup(retaddr), -1);
	cpu_loop_exit(env_cpu(env));
}
