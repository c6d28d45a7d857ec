// SPDX-License-Identifier: GPL-2.0
/* What stops the LBR, and the records that only AMD's has. */
#include "bare.h"

#define MISPREDICTED		B(63)
#define SPECULATIVE		B(62)
#define VALID			B(63)

/* Of the ways to raise an exception below, each comes after a jump at this label. */
extern const char before_step[], before_watchpoint[], before_int3[];
extern const char compare[], conditional[], taken[], indirect[], first[], second[];

static u32 enable_after;

/* Keeps the LBR's control in enable_after, as the exception's handler left it. */
#define NOTE_ENABLE	"; rdmsr; mov %%eax, %[after]"

static void expect_stopped_after(const char *jump)
{
	EXPECT(seen.debugs, 1);
	/* The architectural LBR keeps its filter. */
	EXPECT(enable_after, kind->arch_lbr ? lbr_switch().value & ~1 : 0);
	EXPECT((u32)lbr_from(0), (u32)jump);
}

TEST(a_single_step_stops_the_lbr_unrecorded, true)
{
	RECORD("before_step: jmp 1f; 1: pushf; orl $0x100, (%%esp); popf; nop; jmp 2f; 2:"
	       NOTE_ENABLE, [after] "m" (enable_after));
	expect_stopped_after(before_step);
}

TEST(a_watchpoint_stops_the_lbr_unrecorded, true)
{
	static u32 watched;

	asm volatile("mov %0, %%dr0; mov %1, %%dr7" : : "r" (&watched), "r" (0xd0001));
	RECORD("before_watchpoint: jmp 1f; 1: movl $1, %[watched]; jmp 2f; 2:" NOTE_ENABLE,
	       [after] "m" (enable_after), [watched] "m" (watched));
	expect_stopped_after(before_watchpoint);
}

TEST(int3_is_recorded_and_stops_nothing, true)
{
	RECORD("before_int3: jmp 1f; 1: int3" NOTE_ENABLE, [after] "m" (enable_after));
	EXPECT(enable_after, lbr_switch().value);
	EXPECT((u32)lbr_from(2), (u32)before_int3);
	EXPECT((u32)lbr_from(1), (u32)before_int3 + 2);
}

TEST(a_fault_keeps_the_branch_before_it, !kind->amd)
{
	extern const char before_fault[];

	RECORD("movl $2f, seen; before_fault: jmp 1f; 1: ud2; 2: movl $0, seen");
	EXPECT(rdmsr(LER_FROM), (u32)before_fault);
}

/* The predictor knows a branch by its address, so each has one copy. */
static __attribute__((noipa)) void branch_if(bool condition)
{
	RECORD("compare: cmpb $0, %[condition]; conditional: jne taken; nop; taken:",
	       [condition] "q" (condition));
}

static __attribute__((noipa)) void jump_to(const char *target)
{
	RECORD("indirect: jmp *%[target]; first: nop; second:", [target] "r" (target));
}

static void train(bool condition)
{
	for (int i = 0; i < 3; i++)
		branch_if(condition);
	reset_pmu();
}

TEST(amd_records_a_right_guess_as_speculative, kind->amd)
{
	train(true);
	branch_if(true);
	EXPECT(lbr_from(0) & MISPREDICTED, 0);
	EXPECT(lbr_to(0), (u32)taken | VALID | SPECULATIVE);
	EXPECT(lbr_to(1), 0);
}

TEST(amd_records_the_wrong_path, kind->amd)
{
	train(true);
	branch_if(false);
	EXPECT(lbr_from(0) & MISPREDICTED, MISPREDICTED);
	EXPECT(lbr_to(0), (u32)taken | SPECULATIVE);
	EXPECT(lbr_to(1), 0);

	jump_to(first);
	jump_to(second);
	EXPECT(lbr_from(0), (u32)indirect | MISPREDICTED);
	EXPECT(lbr_to(0), (u32)second | VALID);
	EXPECT(lbr_to(1), (u32)first | SPECULATIVE);
}

TEST(amd_filters_the_wrong_path_too, kind->amd)
{
	train(true);
	wrmsr(AMD_LBR_SELECT, B(2));
	branch_if(false);
	EXPECT(lbr_to(0), 0);
}

TEST(amd_fuses_unless_the_legacy_lbr_is_on, kind->amd)
{
	branch_if(true);
	EXPECT((u32)lbr_from(0), (u32)compare);

	wrmsr(DEBUGCTL, B(0));
	branch_if(true);
	EXPECT((u32)lbr_from(0), (u32)conditional);
}

TEST(intel_records_only_what_retires, !kind->amd)
{
	train(true);
	branch_if(true);
	branch_if(false);
	EXPECT(lbr_from(0), (u32)conditional);
	EXPECT(lbr_from(1), 0);
}
