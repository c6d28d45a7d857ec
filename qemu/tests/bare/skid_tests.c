// SPDX-License-Identifier: GPL-2.0
/* When the overflow interrupt arrives. */
#include "bare.h"

#define MAX_SKID	16	/* that these tests have room for */
#define ATTEMPTS	200
#define NOPS		".fill 40, 1, 0x90"

/* Run @code with counter 0 set to overflow at its @nth instruction. */
#define OVERFLOW_IN(nth, code) do {						\
	u64 __enable = 1;							\
										\
	wrmsr(counter_msr(0), B(48) - (nth));					\
	wrmsr(select_msr(0), COUNTING | INTERRUPTING | INSTRUCTIONS);		\
	asm volatile("wrmsr; " code : "+A" (__enable) : "c" (global_ctrl_msr())	\
		     : "cc", "memory");						\
	wrmsr(global_ctrl_msr(), 0);						\
} while (0)

extern const char nops[], stopped[], jumps[];

static __attribute__((noipa)) u32 lateness(void)
{
	reset_pmu();
	OVERFLOW_IN(5, "nops: " NOPS);
	EXPECT(seen.nmis, 1);
	return seen.nmi_ip - (u32)nops - 5;
}

/* The line that it prints is for comparing one run with another. */
TEST(the_pmi_is_late_by_every_number_up_to_the_skid, skid <= MAX_SKID)
{
	u64 numbers = 0, sequence = 0;

	for (int i = 0; i < ATTEMPTS; i++) {
		u32 late = lateness();

		numbers |= B(late % 64);
		sequence = 31 * sequence + late;
	}
	EXPECT(numbers, B(skid + 1) - 1);

	if (skid) {
		print("# skids: ");
		print_hex(sequence);
		print("\n");
	}
}

static __attribute__((noipa)) void overflow_and_disable(void)
{
	OVERFLOW_IN(1, "xor %%eax, %%eax; wrmsr; stopped: " NOPS);
}

TEST(the_pmi_outruns_a_disable, skid > 2 && skid <= MAX_SKID)
{
	u32 latest = 0;

	for (int i = 0; i < ATTEMPTS; i++) {
		reset_pmu();
		overflow_and_disable();
		EXPECT(seen.nmis, 1);
		latest = seen.nmi_ip > latest ? seen.nmi_ip : latest;
	}
	EXPECT(latest, (u32)stopped + skid - 1);
}

/* Were the PMI to wait for more instructions, this would never end. */
TEST(the_pmi_wakes_a_halt, skid > 2)
{
	for (int i = 0; i < ATTEMPTS; i++) {
		reset_pmu();
		OVERFLOW_IN(1, "hlt");
		EXPECT(seen.nmis, 1);
	}
}

static __attribute__((noipa)) void overflow_in_jumps(void)
{
	OVERFLOW_IN(3, "jumps: .rept 40; jmp 1f; 1:; .endr");
}

TEST(the_lbr_freezes_at_the_overflow, skid <= MAX_SKID)
{
	struct lbr_switch on = lbr_switch();

	for (int i = 0; i < ATTEMPTS; i++) {
		reset_pmu();
		wrmsr(DEBUGCTL, B(11));
		wrmsr(on.msr, rdmsr(on.msr) | on.value);
		overflow_in_jumps();
		EXPECT((u32)lbr_from(0), (u32)jumps + 2 * 2);
	}
}
