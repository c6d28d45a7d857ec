// SPDX-License-Identifier: GPL-2.0
/*
 * Find the calls of bpf_perf_event_read() that can do without its checks.
 *
 * This goes by the instructions in front of the call, and not by the verifier's
 * knowledge of the registers.  That holds on pruned paths only for registers
 * that are marked precise, and marking more of them could take a program that
 * loads today over the complexity limit.
 */
#include <linux/bpf_perf_read.h>
#include <linux/bpf_verifier.h>
#include <linux/filter.h>

/* Compilers set the arguments up right before the call. */
#define LOOK_BACK	8

#define LD_IMM64	(BPF_LD | BPF_DW | BPF_IMM)

/* A choice is 0 for the helper, this, or the offset of a slot in its map. */
#define CHOSE_CPU	(-1)

#define SLOT_OFFSET(i)	(offsetof(struct bpf_array, ptrs) + (i) * sizeof(void *))

/* The instruction that sets @reg on every path to instruction @i, or -1. */
static int shorten_find_setter(const struct bpf_verifier_env *env, int i, int reg)
{
	const struct bpf_insn *insns = env->prog->insnsi;

	for (int n = 0; n < LOOK_BACK; n++) {
		if (!i || env->insn_aux_data[i].jmp_point)
			return -1;

		/* The second half of an LD_IMM64 has no opcode. */
		i -= insns[i - 1].code ? 1 : 2;

		switch (BPF_CLASS(insns[i].code)) {
		case BPF_LD:
			if (insns[i].code != LD_IMM64)
				return -1;
			fallthrough;
		case BPF_LDX:
		case BPF_ALU:
		case BPF_ALU64:
			if (insns[i].dst_reg == reg)
				return i;
			break;
		case BPF_ST:
		case BPF_STX:
			if (BPF_MODE(insns[i].code) != BPF_MEM)
				return -1;
			break;
		default:
			return -1;
		}
	}
	return -1;
}

/* Not an inner map: those of one outer map can differ in size. */
static struct bpf_map *shorten_find_map(const struct bpf_verifier_env *env, int call)
{
	int i = shorten_find_setter(env, call, BPF_REG_1);
	const struct bpf_insn *insn;

	if (i < 0)
		return NULL;

	insn = &env->prog->insnsi[i];
	if (insn->code != LD_IMM64 || (insn->src_reg != BPF_PSEUDO_MAP_FD &&
				       insn->src_reg != BPF_PSEUDO_MAP_IDX))
		return NULL;

	return env->used_maps[env->insn_aux_data[i].map_index];
}

/* U64_MAX, which is no valid value, if they are not a constant. */
static u64 shorten_find_flags(const struct bpf_verifier_env *env, int call)
{
	int i = shorten_find_setter(env, call, BPF_REG_2);
	const struct bpf_insn *insn;

	if (i < 0)
		return U64_MAX;

	insn = &env->prog->insnsi[i];
	if (insn->code == (BPF_ALU64 | BPF_MOV | BPF_K))
		return (s64)insn->imm;
	if (insn->code == (BPF_ALU | BPF_MOV | BPF_K))
		return (u32)insn->imm;
	if (insn->code == LD_IMM64 && !insn->src_reg)
		return (u64)insn[1].imm << 32 | (u32)insn[0].imm;

	return U64_MAX;
}

static bool shorten_under_rcu(const struct bpf_verifier_env *env)
{
	/* An extension runs as its target does. */
	if (env->prog->sleepable || env->prog->type == BPF_PROG_TYPE_EXT)
		return false;

	/* A bpf_wq callback can sleep even if its program cannot. */
	for (u32 i = 0; i < env->subprog_cnt; i++) {
		if (env->subprog_info[i].is_async_cb)
			return false;
	}
	return true;
}

/**
 * bpf_perf_read_shorten() - choose short forms for a program's counter reads
 * @env:	the program, verified and not yet rewritten
 *
 * Leaves each choice in the call's bpf_insn_aux_data::call_imm.
 */
void bpf_perf_read_shorten(struct bpf_verifier_env *env)
{
	if (!shorten_under_rcu(env))
		return;

	for (u32 i = 0; i < env->prog->len; i++) {
		const struct bpf_insn *insn = &env->prog->insnsi[i];
		s32 *choice = &env->insn_aux_data[i].call_imm;
		struct bpf_map *map;
		u64 flags;

		if (insn->code != (BPF_JMP | BPF_CALL) || insn->src_reg ||
		    insn->imm != BPF_FUNC_perf_event_read)
			continue;

		map = shorten_find_map(env, i);
		if (!map)
			continue;

		flags = shorten_find_flags(env, i);
		if (flags == BPF_F_CURRENT_CPU) {
			if (map->max_entries >= nr_cpu_ids)
				*choice = CHOSE_CPU;
		} else if (flags < map->max_entries && SLOT_OFFSET(flags) <= S16_MAX) {
			*choice = SLOT_OFFSET(flags);
		}
	}
}

/**
 * bpf_perf_read_gen_short() - write out a short form
 * @choice:	what bpf_perf_read_shorten() has left for a call
 * @insns:	receives what is to replace the call
 *
 * Return: The number of instructions, which is 0 if the call stays.
 */
int bpf_perf_read_gen_short(s32 choice, struct bpf_insn *insns)
{
	if (!choice)
		return 0;

	if (choice == CHOSE_CPU) {
		insns[0] = BPF_EMIT_CALL(bpf_perf_event_read_cpu);
		return 1;
	}

	insns[0] = BPF_LDX_MEM(BPF_SIZEOF(void *), BPF_REG_1, BPF_REG_1, choice);
	insns[1] = BPF_EMIT_CALL(bpf_perf_event_read_entry);
	return 2;
}
