// SPDX-License-Identifier: GPL-2.0
/* PEBS: its records, the reload, and the interrupt at the buffer's threshold. */
#include "bare.h"

#define ADAPTIVE	B(34)
#define BUFFER_FULL	B(62)
#define BASIC_SIZE	32

static struct {
	u64 bts[4], base, index, maximum, threshold, reset[12];
} area;

static u64 buffer[256];

/* Counter 0 has a record at its 5th instruction, and then at every 10th. */
static void set_up(u64 select, u32 threshold, u32 maximum)
{
	area.base = (u32)buffer;
	area.index = area.base;
	area.threshold = area.base + threshold;
	area.maximum = area.base + maximum;
	area.reset[0] = B(48) - 10;
	wrmsr(DS_AREA, (u32)&area);
	wrmsr(PEBS_ENABLE, 1);
	wrmsr(WIDE_PMC0, B(48) - 5);
	wrmsr(SELECT0, COUNTING | INSTRUCTIONS | select);
}

extern const char pebs_incs[], pebs_jump[];

/* Forty instructions, which count in EBX, and two more. */
static __attribute__((noipa)) void run(void)
{
	u64 enable = 1;
	u32 count = 0;

	asm volatile("wrmsr; pebs_incs: .rept 40; inc %%ebx; .endr; xor %%eax, %%eax; wrmsr"
		     : "+A" (enable), "+b" (count) : "c" (GLOBAL_CTRL) : "cc", "memory");
}

TEST(only_the_later_cpus_have_pebs, !kind->amd)
{
	EXPECT(cpuid(1, 0).edx >> 21 & 1, kind->xsaves);
	EXPECT(rdmsr(CAPABILITIES) >> 8 & 0xf, kind->xsaves ? 4 : 0);
}

TEST(pebs_records_pile_up_and_reload_the_counter, kind->xsaves)
{
	set_up(0, sizeof(buffer), sizeof(buffer));
	run();

	EXPECT(area.index - area.base, 4 * BASIC_SIZE);
	for (int i = 0; i < 4; i++) {
		EXPECT(buffer[4 * i], (u64)BASIC_SIZE << 48);
		EXPECT(buffer[4 * i + 1], (u32)pebs_incs + 4 + 10 * i);
		EXPECT(buffer[4 * i + 2], 1);
	}
	EXPECT(rdpmc(0), B(48) - 3);
	EXPECT(rdmsr(STATUS), 0);
	EXPECT(seen.nmis, 0);
}

TEST(pebs_interrupts_at_the_threshold, kind->xsaves)
{
	set_up(0, 2 * BASIC_SIZE, 3 * BASIC_SIZE);
	run();

	EXPECT(rdmsr(STATUS), BUFFER_FULL);
	EXPECT(seen.nmi_ip - (u32)pebs_incs - 15 <= skid, true);
	EXPECT(area.index, area.maximum);
}

TEST(pebs_has_the_registers_after_the_instruction, kind->xsaves)
{
	set_up(ADAPTIVE, sizeof(buffer), sizeof(buffer));
	wrmsr(PEBS_DATA_CFG, B(0) | B(1));
	run();

	EXPECT(buffer[0], (4 + 4 + 18) * 8ULL << 48 | 3);
	EXPECT(buffer[9], (u32)pebs_incs + 5);
	EXPECT((u32)buffer[13], 5);
}

TEST(pebs_has_the_lbr, kind->xsaves)
{
	u64 enable = 1;

	set_up(ADAPTIVE, sizeof(buffer), sizeof(buffer));
	wrmsr(PEBS_DATA_CFG, B(3) | 1 << 24);
	wrmsr(ARCH_LBR_CTL, lbr_switch().value);
	asm volatile("wrmsr; pebs_jump: .rept 5; jmp 1f; 1:; .endr; xor %%eax, %%eax; wrmsr"
		     : "+A" (enable) : "c" (GLOBAL_CTRL) : "cc", "memory");

	EXPECT(area.index - area.base, BASIC_SIZE + 2 * 24);
	EXPECT(buffer[1], (u32)pebs_jump + 8);
	EXPECT(buffer[4], (u32)pebs_jump + 8);
	EXPECT(buffer[7], (u32)pebs_jump + 6);
}
