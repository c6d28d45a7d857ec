// SPDX-License-Identifier: GPL-2.0
/* The compacted XSAVE area, with the FPU's state and the LBR in it. */
#include "bare.h"

#define X87		1
#define SSE		2
#define AVX		4
#define LBR		0x8000
#define COMPACTED	B(63)
#define POISON		0x5a5a5a5a5a5a5a5aULL

#define LEGACY_SIZE	576
#define AVX_SIZE	256

struct lbr_state {
	u64 ctl, depth, last_event[3];
	struct {
		u64 from, to, info;
	} records[32];
};

static struct {
	u64 legacy[64];
	u64 saved, layout, reserved[6];
	union {
		struct lbr_state lbr;
		struct {
			char avx[AVX_SIZE];
			struct lbr_state lbr_after_avx;
		};
	};
} area __attribute__((aligned(64)));

#define ON_AREA(insn, mask)	FAULT_OF(insn " (%%ebx)", "b" (&area), "0" (mask), "1" (0))

static void prepare(void)
{
	for (u64 *word = (u64 *)&area; word < (u64 *)(&area + 1); word++)
		*word = word >= area.reserved && word < area.reserved + 6 ? 0 : POISON;
	wrmsr(XSS, LBR);
	RECORD(".rept 40; jmp 1f; nop; 1:; .endr");
}

TEST(cpuid_describes_the_lbr_component, kind->xsaves)
{
	EXPECT(cpuid(0xd, 1).eax & (B(1) | B(3)), B(1) | B(3));
	EXPECT(cpuid(0xd, 1).ecx, LBR);
	EXPECT(cpuid(0xd, 15).eax, sizeof(struct lbr_state));
	EXPECT(cpuid(0xd, 15).ecx, 1);

	wrmsr(XSS, 0);
	EXPECT(cpuid(0xd, 1).ebx, LEGACY_SIZE + AVX_SIZE);
	wrmsr(XSS, LBR);
	EXPECT(cpuid(0xd, 1).ebx, LEGACY_SIZE + AVX_SIZE + sizeof(struct lbr_state));
}

TEST(the_other_kinds_lack_xsaves, !kind->xsaves)
{
	EXPECT(cpuid(0xd, 1).eax & (B(1) | B(3)), 0);
	EXPECT(ON_AREA("xsaves", X87), INVALID_OPCODE);
	EXPECT(ON_AREA("xsavec", X87), INVALID_OPCODE);
	EXPECT(ON_AREA("xrstors", X87), INVALID_OPCODE);
}

static void expect_records(const struct lbr_state *state)
{
	EXPECT(state->depth, 32);
	EXPECT(state->records[0].from - state->records[31].from, 3 * 31);
	for (int i = 0; i < 32; i++) {
		EXPECT(lbr_from(i), state->records[i].from);
		EXPECT(lbr_to(i), state->records[i].to);
		EXPECT(rdmsr(ARCH_LBR_INFO0 + i), state->records[i].info);
	}
}

TEST(xsaves_saves_the_newest_record_first, kind->xsaves)
{
	prepare();
	EXPECT(ON_AREA("xsaves", LBR), NO_FAULT);
	EXPECT(area.saved, LBR);
	EXPECT(area.layout, LBR | COMPACTED);
	EXPECT(area.legacy[0], POISON);
	expect_records(&area.lbr);

	EXPECT(ON_AREA("xsaves", AVX | LBR), NO_FAULT);
	expect_records(&area.lbr_after_avx);
}

TEST(xsaves_leaves_the_lbr_running, kind->xsaves)
{
	prepare();
	wrmsr(ARCH_LBR_CTL, lbr_switch().value);
	EXPECT(ON_AREA("xsaves", LBR), NO_FAULT);
	EXPECT(area.lbr.ctl, lbr_switch().value);
	EXPECT(rdmsr(ARCH_LBR_CTL), lbr_switch().value);
}

TEST(xsaves_skips_what_is_not_enabled_or_all_zeros, kind->xsaves)
{
	prepare();
	EXPECT(ON_AREA("xsavec", LBR), NO_FAULT);
	EXPECT(area.layout, COMPACTED);
	wrmsr(XSS, 0);
	EXPECT(ON_AREA("xsaves", LBR), NO_FAULT);
	EXPECT(area.layout, COMPACTED);

	wrmsr(XSS, LBR);
	EXPECT(ON_AREA("xrstors", LBR), NO_FAULT);
	EXPECT(lbr_from(0), 0);
	EXPECT(ON_AREA("xsaves", LBR), NO_FAULT);
	EXPECT(area.saved, 0);
	EXPECT(area.layout, LBR | COMPACTED);
	EXPECT(area.lbr.records[0].from, POISON);
}

TEST(xrstors_restores_the_records_and_the_control, kind->xsaves)
{
	extern const char after_xrstors[];

	prepare();
	EXPECT(ON_AREA("xsaves", LBR), NO_FAULT);
	reset_pmu();
	EXPECT(ON_AREA("xrstors", LBR), NO_FAULT);
	expect_records(&area.lbr);

	area.lbr.ctl = lbr_switch().value;
	EXPECT(FAULT_OF("xrstors (%%ebx); after_xrstors: jmp 2f; 2: xor %%eax, %%eax; wrmsr",
			"b" (&area), "c" (ARCH_LBR_CTL), "0" (LBR), "1" (0)), NO_FAULT);
	EXPECT(lbr_from(0), (u32)after_xrstors);
	EXPECT(lbr_from(1), area.lbr.records[0].from);
}

TEST(xrstors_drops_records_of_another_depth, kind->xsaves)
{
	prepare();
	EXPECT(ON_AREA("xsaves", LBR), NO_FAULT);
	area.lbr.depth = 16;
	area.lbr.ctl = B(1);
	EXPECT(ON_AREA("xrstors", LBR), NO_FAULT);
	EXPECT(rdmsr(ARCH_LBR_CTL), B(1));
	EXPECT(lbr_from(0), 0);
}

/* The fault of XRSTORS with @bit of @word flipped. */
static u32 fault_with(u64 *word, u64 bit)
{
	u32 fault;

	*word ^= bit;
	fault = ON_AREA("xrstors", LBR);
	*word ^= bit;
	return fault;
}

TEST(xrstors_refuses_a_bad_area, kind->xsaves)
{
	prepare();
	EXPECT(ON_AREA("xsaves", LBR), NO_FAULT);
	EXPECT(fault_with(&area.layout, 0), NO_FAULT);
	EXPECT(fault_with(&area.layout, COMPACTED), GENERAL_PROTECTION);
	EXPECT(fault_with(&area.layout, B(8)), GENERAL_PROTECTION);
	EXPECT(fault_with(&area.saved, SSE), GENERAL_PROTECTION);
	EXPECT(fault_with(&area.reserved[5], 1), GENERAL_PROTECTION);
	EXPECT(fault_with(&area.lbr.ctl, B(4)), GENERAL_PROTECTION);
	EXPECT(fault_with(&area.lbr.depth, B(32)), GENERAL_PROTECTION);
	EXPECT(ON_AREA("xrstor", LBR), GENERAL_PROTECTION);
	EXPECT(FAULT_OF("xsaves 8(%%ebx)", "b" (&area), "0" (LBR), "1" (0)), GENERAL_PROTECTION);
}

struct fpu {
	u64 ymm7[4], st0;
	u32 mxcsr;
};

static void set_fpu(const struct fpu *fpu)
{
	asm volatile("vmovdqu %0, %%ymm7; fninit; fildll %1; ldmxcsr %2"
		     : : "m" (fpu->ymm7), "m" (fpu->st0), "m" (fpu->mxcsr));
}

static void expect_fpu(const struct fpu *wanted)
{
	struct fpu fpu;

	asm volatile("vmovdqu %%ymm7, %0; fistpll %1; stmxcsr %2"
		     : "=m" (fpu.ymm7), "=m" (fpu.st0), "=m" (fpu.mxcsr));
	for (int i = 0; i < 4; i++)
		EXPECT(fpu.ymm7[i], wanted->ymm7[i]);
	EXPECT(fpu.st0, wanted->st0);
	EXPECT(fpu.mxcsr, wanted->mxcsr);
}

TEST(the_fpu_survives_the_compacted_format, kind->xsaves)
{
	static const struct fpu mine = { { 1, 2, 3, 4 }, 5, 0x3f80 };
	static const struct fpu other = { { 6, 7, 8, 9 }, 10, 0x5f80 };
	static const struct fpu without_sse = { { 0, 0, 3, 4 }, 5, 0x1f80 };

	prepare();
	set_fpu(&mine);
	EXPECT(ON_AREA("xsaves", X87 | SSE | AVX | LBR), NO_FAULT);
	set_fpu(&other);
	EXPECT(ON_AREA("xrstors", X87 | SSE | AVX | LBR), NO_FAULT);
	expect_fpu(&mine);

	set_fpu(&mine);
	EXPECT(ON_AREA("xsavec", X87 | SSE | AVX), NO_FAULT);
	set_fpu(&other);
	EXPECT(ON_AREA("xrstor", X87 | SSE | AVX), NO_FAULT);
	expect_fpu(&mine);

	area.saved &= ~SSE;
	EXPECT(ON_AREA("xrstors", X87 | SSE | AVX), NO_FAULT);
	expect_fpu(&without_sse);
}
