// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Instrumenting translated code.  Included by tcg/translate.c.
 *
 * An instruction adds its cost to the tally at its end, so one that faults or
 * is restarted needs no correction.  A block checks once, at its start, that no
 * counter will overflow before its last instruction; see helper_pmu_due().
 */

static_assert(TARGET_TB_PCREL, "the branch helper takes its target from cpu_eip");
static_assert(TCG_TARGET_REG_BITS == 64, "a block's cost is patched into one move");

#define PMU_OFFSET(field)	offsetof(CPUX86State, pmu.field)

static void gen_pmu_tally(uint64_t cost)
{
	TCGv_i64 tally = tcg_temp_new_i64();

	tcg_gen_ld_i64(tally, cpu_env, PMU_OFFSET(tally));
	tcg_gen_addi_i64(tally, tally, cost);
	tcg_gen_st_i64(tally, cpu_env, PMU_OFFSET(tally));
	tcg_temp_free_i64(tally);
}

static void gen_pmu_block_start(DisasContext *s)
{
	TCGv_i64 ahead, due;
	TCGLabel *fits;

	s->pmu = (struct pmu_disas){};

	/* An NMI between STI and HLT would lose the wakeup.  Let it wait. */
	if (!(s->flags & HF_PMU_MASK) || (s->flags & HF_INHIBIT_IRQ_MASK))
		return;

	ahead = tcg_temp_local_new_i64();
	due = tcg_temp_new_i64();
	fits = gen_new_label();

	tcg_gen_mov_i64(ahead, tcg_constant_i64(0));
	s->pmu.ahead_op = tcg_last_op();
	tcg_gen_ld_i64(due, cpu_env, PMU_OFFSET(tally));
	tcg_gen_add_i64(due, due, ahead);
	tcg_gen_andi_i64(due, due, PMU_TALLY_DUE);
	tcg_gen_brcondi_i64(TCG_COND_EQ, due, 0, fits);
	gen_helper_pmu_due(cpu_env, ahead);
	gen_set_label(fits);

	/* Only there can a counter overflow. */
	tcg_gen_mov_i64(ahead, tcg_constant_i64(0));
	s->pmu.last_op = tcg_last_op();
	tcg_gen_add_i64(ahead, ahead, cpu_eip);
	tcg_gen_st_i64(ahead, cpu_env, PMU_OFFSET(last_insn));

	tcg_temp_free_i64(due);
	tcg_temp_free_i64(ahead);
}

/* Only now is the block's length known. */
static void gen_pmu_block_end(DisasContext *s)
{
	s->pmu.open = false;
	if (!s->pmu.ahead_op)
		return;

	tcg_set_insn_param(s->pmu.ahead_op, 1, tcgv_i64_arg(tcg_constant_i64(s->pmu.ahead)));
	tcg_set_insn_param(s->pmu.last_op, 1, tcgv_i64_arg(tcg_constant_i64(s->pmu.last)));
}

static void gen_pmu_insn_start(DisasContext *s)
{
	s->pmu.open = s->flags & HF_PMU_MASK;
	s->pmu.relative = false;
	s->pmu.branch = 0;
	s->pmu.opcode = -1;
	s->pmu.cycles = PMU_CYCLES_PLAIN;
}

/* The instruction is a branch.  Note its address while cpu_eip still has it. */
static void gen_pmu_is_branch(DisasContext *s, enum pmu_event kind)
{
	if (!s->pmu.open)
		return;

	s->pmu.branch = kind;
	tcg_gen_st_tl(eip_cur_tl(s), cpu_env, PMU_OFFSET(branch_from));
}

/* @opcode is numbered as in disas_insn(): 0x100 stands for the 0F escape. */
static void gen_pmu_opcode(DisasContext *s, int opcode)
{
	s->pmu.opcode = opcode;
	s->pmu.modrm_at = s->pc;

	switch (opcode) {
	case 0x70 ... 0x7f:	/* jcc */
	case 0x180 ... 0x18f:
	case 0xe0 ... 0xe3:	/* loop, jecxz */
		gen_pmu_is_branch(s, PMU_JCC_TAKEN);
		break;
	case 0xe8:
		gen_pmu_is_branch(s, PMU_REL_CALL);
		break;
	case 0xe9:
	case 0xeb:
		gen_pmu_is_branch(s, PMU_REL_JMP);
		break;
	case 0xc2 ... 0xc3:
		gen_pmu_is_branch(s, PMU_RETURN);
		break;
	case 0x9a:		/* lcall */
	case 0xea:		/* ljmp */
	case 0xca ... 0xcb:	/* lret */
	case 0xcf:		/* iret */
	case 0x105:		/* syscall */
	case 0x107:		/* sysret */
	case 0x134 ... 0x135:	/* sysenter, sysexit */
		gen_pmu_is_branch(s, PMU_FAR);
		break;
	case 0x130:		/* wrmsr */
	case 0x132:		/* rdmsr */
		s->pmu.cycles = PMU_CYCLES_MSR;
		break;
	case 0x133:
		s->pmu.cycles = PMU_CYCLES_RDPMC;
		break;
	}
}

/* Opcodes FE and FF keep the rest of their opcode in the ModRM byte. */
static void gen_pmu_group5(DisasContext *s, int op)
{
	static const unsigned int kinds[8] = {
		[2] = PMU_IND_CALL, [3] = PMU_FAR,
		[4] = PMU_IND_JMP, [5] = PMU_FAR,
	};

	if (kinds[op])
		gen_pmu_is_branch(s, kinds[op]);
}

/* Whether the instruction, all of which has been fetched, is a CMP or a TEST. */
static bool pmu_is_compare(DisasContext *s, CPUX86State *env)
{
	switch (s->pmu.opcode) {
	case 0x38 ... 0x3d:
	case 0x84 ... 0x85:
	case 0xa8 ... 0xa9:
		return true;
	case 0x80 ... 0x83:
		return extract32(cpu_ldub_code(env, s->pmu.modrm_at), 3, 3) == 7;
	case 0xf6 ... 0xf7:
		return extract32(cpu_ldub_code(env, s->pmu.modrm_at), 3, 3) == 0;
	default:
		return false;
	}
}

/* A Jcc fuses with such a one if they are no longer than one instruction can be. */
static unsigned int pmu_fused_length(DisasContext *s)
{
	bool jcc = (s->pmu.opcode & ~0xf) == 0x70 || (s->pmu.opcode & ~0xf) == 0x180;

	return jcc && s->pmu.compare + cur_insn_len(s) <= 15 ? s->pmu.compare : 0;
}

/* Tally one way out of the instruction.  For a branch, cpu_eip is its target. */
static void gen_pmu_exit(DisasContext *s, unsigned int branch)
{
	unsigned int cycles = s->pmu.cycles, fused = pmu_fused_length(s);

	if (branch == PMU_FAR)
		cycles = PMU_CYCLES_FAR;
	else if (branch && branch != PMU_JCC_NOT_TAKEN)
		cycles = PMU_CYCLES_TAKEN;

	gen_pmu_tally(PMU_COST(1, cycles));
	if (branch)
		gen_helper_pmu_branch(cpu_env, tcg_constant_i32(branch | fused << PMU_FUSED_SHIFT));
}

/*
 * The instruction is complete, or all that is left is a helper that does not
 * return or that reprograms the PMU.  Only the first call counts.
 */
static void gen_pmu_retire(DisasContext *s)
{
	if (!s->pmu.open || s->pmu.relative)
		return;

	gen_pmu_exit(s, s->pmu.branch);
	s->pmu.open = false;
}

/* No block follows a halt to notice that a counter is due. */
static void gen_pmu_halt(DisasContext *s)
{
	gen_pmu_retire(s);
	if (s->flags & HF_PMU_MASK)
		gen_helper_pmu_halt(cpu_env);
}

/* An exit by gen_jmp_rel(), whose slot 1 leads to the next instruction. */
static void gen_pmu_jmp_rel(DisasContext *s, int slot)
{
	if (!s->pmu.open)
		return;

	s->pmu.relative = true;
	if (s->pmu.branch)
		gen_pmu_exit(s, slot ? PMU_JCC_NOT_TAKEN : s->pmu.branch);
	else if (slot)
		gen_pmu_exit(s, 0);
	else	/* A REP goes round again, which is no instruction or branch. */
		gen_pmu_tally(PMU_COST(0, PMU_CYCLES_PLAIN));
}

static void gen_pmu_insn_end(DisasContext *s, CPUX86State *env)
{
	if (s->base.is_jmp != DISAS_NORETURN)
		gen_pmu_retire(s);
	s->pmu.open = false;
	s->pmu.compare = (s->flags & HF_PMU_MASK) && pmu_is_compare(s, env) ? cur_insn_len(s) : 0;

	s->pmu.last = s->base.pc_next - s->base.pc_first;
	s->pmu.ahead = s->pmu.cost;
	s->pmu.cost += PMU_COST(1, s->pmu.cycles);
	/* Too much only makes the block run in single steps sooner. */
	if (s->pmu.cycles == PMU_CYCLES_RDPMC)
		s->pmu.cost += PMU_COST(0, PMU_CYCLES_SMALL_CORE);
}

/* 0F C7 /3 to /5 are XRSTORS, XSAVEC and XSAVES.  The address is in A0. */
static void gen_xsave_compacted(DisasContext *s, int op)
{
	tcg_gen_concat_tl_i64(s->tmp1_i64, cpu_regs[R_EAX], cpu_regs[R_EDX]);
	if (op != 3) {
		gen_helper_xsave_compacted(cpu_env, s->A0, s->tmp1_i64, tcg_constant_i32(op == 5));
		return;
	}

	/* It can start or stop the LBR, which takes another translation. */
	gen_helper_xrstors(cpu_env, s->A0, s->tmp1_i64);
	s->base.is_jmp = DISAS_EOB_NEXT;
}
