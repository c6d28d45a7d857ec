// SPDX-License-Identifier: GPL-2.0
/* Which MSRs and bits there are, and the faults for the rest. */
#include "bare.h"

#define RDPMC_METRICS		B(29)
#define RDPMC_FIXED		B(30)

static bool write_faults(u32 msr, u64 value)
{
	return FAULT_OF("wrmsr", "c" (msr), "0" ((u32)value), "1" ((u32)(value >> 32))) ==
	       GENERAL_PROTECTION;
}

static bool read_faults(u32 msr)
{
	return FAULT_OF("rdmsr", "c" (msr)) == GENERAL_PROTECTION;
}

static bool rdpmc_faults(u32 counter)
{
	return FAULT_OF("rdpmc", "c" (counter)) == GENERAL_PROTECTION;
}

static bool lacks(u32 msr)
{
	return read_faults(msr) && write_faults(msr, 0);
}

/* As software sizes the LBR: by the first that faults. */
static unsigned int count_msrs(u32 first, unsigned int step)
{
	unsigned int n = 0;

	while (n < 100 && !lacks(first + n * step))
		n++;
	return n;
}

/* The write faults, and leaves the register as it was. */
static bool refuses(u32 msr, u64 value)
{
	u64 before = rdmsr(msr);

	return write_faults(msr, value) && rdmsr(msr) == before;
}

static u64 kept_of(u32 msr, u64 value)
{
	wrmsr(msr, value);
	return rdmsr(msr);
}

TEST(intel_counters_end_with_a_fault, !kind->amd)
{
	EXPECT(count_msrs(PMC0, 1), kind->general);
	EXPECT(count_msrs(WIDE_PMC0, 1), kind->general);
	EXPECT(count_msrs(SELECT0, 1), kind->general);
	EXPECT(count_msrs(FIXED0, 1), kind->fixed);
	EXPECT(lacks(PERF_METRICS), !kind->metrics);
	EXPECT(lacks(DS_AREA), !kind->xsaves);
	EXPECT(lacks(XSS), !kind->xsaves);
	EXPECT(lacks(STATUS_SET), kind->version < 4);
	EXPECT(lacks(IN_USE), kind->version < 4);
}

TEST(amd_counters_end_with_a_fault, kind->amd)
{
	EXPECT(count_msrs(AMD_SELECT0, 2), kind->general);
	EXPECT(count_msrs(AMD_PMC0, 2), kind->general);
}

TEST(rdpmc_has_the_same_counters, true)
{
	EXPECT(rdpmc_faults(kind->general - 1), false);
	EXPECT(rdpmc_faults(kind->general), true);
	EXPECT(rdpmc_faults(RDPMC_FIXED + 2), kind->amd);
	EXPECT(rdpmc_faults(RDPMC_FIXED + 3), !kind->metrics);
	EXPECT(rdpmc_faults(RDPMC_METRICS), !kind->metrics);
}

TEST(the_lbr_ends_with_a_fault, true)
{
	bool skylake = !kind->amd && !kind->arch_lbr;

	EXPECT(count_msrs(LBR_FROM0, 1), 32 * skylake);
	EXPECT(count_msrs(LBR_TO0, 1), 32 * skylake);
	EXPECT(count_msrs(LBR_INFO0, 1), 32 * skylake);
	EXPECT(lacks(LBR_SELECT), !skylake);
	EXPECT(lacks(LBR_TOS), !skylake);
	EXPECT(count_msrs(ARCH_LBR_FROM0, 1), 32 * kind->arch_lbr);
	EXPECT(count_msrs(ARCH_LBR_TO0, 1), 32 * kind->arch_lbr);
	EXPECT(count_msrs(ARCH_LBR_INFO0, 1), 32 * kind->arch_lbr);
	EXPECT(count_msrs(ARCH_LBR_CTL, 1), 2 * kind->arch_lbr);
	EXPECT(count_msrs(AMD_LBR_FROM0, 2), 16 * kind->amd);
}

TEST(msrs_of_other_cpus_fault, true)
{
	EXPECT(lacks(kind->amd ? GLOBAL_CTRL : AMD_GLOBAL_CTRL), true);
	EXPECT(lacks(kind->amd ? PMC0 : AMD_LEGACY_PMC0), true);
	EXPECT(lacks(0x12345678), true);
	EXPECT(lacks(0x40000000), true);
}

TEST(intel_reserved_bits_fault, !kind->amd)
{
	EXPECT(refuses(SELECT0, INSTRUCTIONS | B(32)), true);
	EXPECT(refuses(GLOBAL_CTRL, 1 | B(kind->general)), true);
	EXPECT(refuses(GLOBAL_CTRL, B(32 + kind->fixed)), true);
	EXPECT(write_faults(GLOBAL_CTRL, B(48)), !kind->metrics);
	EXPECT(refuses(FIXED_CTRL, B(4 * kind->fixed)), true);
	EXPECT(refuses(STATUS_RESET, B(kind->general)), true);
	EXPECT(write_faults(STATUS_RESET, B(58)), kind->version < 4);
	EXPECT(refuses(DEBUGCTL, B(11) | B(3)), true);
	if (kind->arch_lbr) {
		EXPECT(refuses(ARCH_LBR_CTL, B(1) | B(4)), true);
		EXPECT(refuses(ARCH_LBR_DEPTH, 31), true);
		EXPECT(kept_of(DEBUGCTL, B(11) | B(0)), B(11));
	} else {
		EXPECT(refuses(LBR_SELECT, 1 | B(10)), true);
		EXPECT(refuses(LBR_TOS, 32), true);
	}
}

TEST(intel_read_only_registers_fault, !kind->amd)
{
	EXPECT(refuses(STATUS, 0), true);
	EXPECT(refuses(CAPABILITIES, rdmsr(CAPABILITIES)), true);
	EXPECT(write_faults(IN_USE, 0), true);
}

TEST(intel_wide_writes_fault, !kind->amd)
{
	EXPECT(kept_of(WIDE_PMC0, COUNTER_MAX), COUNTER_MAX);
	EXPECT(refuses(WIDE_PMC0, B(48)), true);
	EXPECT(refuses(WIDE_PMC0, -5), true);
	EXPECT(kept_of(FIXED0, COUNTER_MAX), COUNTER_MAX);
	EXPECT(refuses(FIXED0, B(48)), true);
	/* The older address looks at 32 bits only. */
	EXPECT(kept_of(PMC0, -5), COUNTER_MAX - 4);
}

TEST(amd_reserved_bits_fault_or_read_as_zero, kind->amd)
{
	EXPECT(refuses(AMD_DEBUG_CONFIG, B(7)), true);
	EXPECT(refuses(DEBUGCTL, B(11) | B(3)), true);
	EXPECT(kept_of(DEBUGCTL, B(11) | B(13)), B(11));
	EXPECT(kept_of(AMD_SELECT0, INSTRUCTIONS | B(21) | B(63)), INSTRUCTIONS);
	EXPECT(kept_of(AMD_PMC0, -1), COUNTER_MAX);
	EXPECT(kept_of(AMD_GLOBAL_CTRL, -1), B(kind->general) - 1);
	EXPECT(kept_of(AMD_LBR_SELECT, -1), 0x1ff);
	EXPECT(kept_of(AMD_STATUS, 1), 0);
}

TEST(amd_legacy_counters_are_aliases, kind->amd)
{
	for (int i = 0; i < 4; i++) {
		u64 count = B(i);

		wrmsr(AMD_LEGACY_PMC0 + i, 100);
		wrmsr(AMD_LEGACY_SELECT0 + i, COUNTING | INSTRUCTIONS);
		EXPECT(rdmsr(select_msr(i)), COUNTING | INSTRUCTIONS);

		/* The last WRMSR counts, and the first does not. */
		asm volatile("wrmsr; nop; xor %%eax, %%eax; wrmsr"
			     : "+A" (count) : "c" (AMD_GLOBAL_CTRL) : "cc");
		EXPECT(rdmsr(counter_msr(i)), 103);
		EXPECT(rdmsr(AMD_LEGACY_PMC0 + i), 103);
	}
}

TEST(general_counters_are_enabled_at_reset, true)
{
	EXPECT(global_ctrl_at_reset, B(kind->general) - 1);
}

TEST(counters_in_use_are_listed, kind->version >= 4)
{
	wrmsr(SELECT0 + 1, INSTRUCTIONS);
	EXPECT(rdmsr(IN_USE), B(1));
	wrmsr(FIXED_CTRL, 0x90);
	EXPECT(rdmsr(IN_USE), B(1) | B(33) | B(63));
}

/* The instructions from one RDPMC to the next, around one that faults. */
#define COUNT_AROUND(insn) ({							\
	u32 __before, __after;							\
										\
	asm volatile("movl $1f, seen; xor %%ecx, %%ecx; rdpmc; mov %%eax, %0;"	\
		     "dec %%ecx; " insn "; 1: inc %%ecx; rdpmc; movl $0, seen"	\
		     : "=&r" (__before), "=a" (__after) : : "ecx", "edx", "cc", "memory"); \
	__after - __before;							\
})

TEST(a_wrmsr_that_faults_is_not_counted, true)
{
	wrmsr(select_msr(0), COUNTING | INSTRUCTIONS);
	wrmsr(global_ctrl_msr(), 1);
	seen.fault = NO_FAULT;
	EXPECT(COUNT_AROUND("wrmsr"), COUNT_AROUND("rdmsr"));
	EXPECT(seen.fault, GENERAL_PROTECTION);
}
