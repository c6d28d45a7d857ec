// SPDX-License-Identifier: GPL-2.0
/* What tells the kinds of core apart: CPUID, event codes, costs, slots and metrics. */
#include "bare.h"

#define SLOTS			(FIXED0 + 3)
#define SLOTS_IN_RING0		0x1000
#define SLOTS_INTERRUPT		0x8000
#define GLOBAL_SLOTS		B(35)
#define GLOBAL_METRICS		B(48)

/* Count @code, and the XORs and the WRMSR after it: 3 instructions, 52 cycles. */
#define COUNT(counters, code) do {						\
	u64 __counters = (counters);						\
										\
	asm volatile("wrmsr; " code "; xor %%eax, %%eax; xor %%edx, %%edx; wrmsr" \
		     : "+A" (__counters) : "c" (GLOBAL_CTRL) : "ebx", "cc", "memory"); \
} while (0)

/* 2,001 instructions, and 999 cycles more. */
#define LOOP		"mov $1000, %%ebx; 1: dec %%ebx; jnz 1b"
#define FAR_JUMP	"ljmp $8, $5f; 5:"

TEST(cpuid_lists_the_counters, !kind->amd)
{
	struct leaf perfmon = cpuid(0xa, 0);

	EXPECT(perfmon.eax & 0xff, kind->version);
	EXPECT(perfmon.eax >> 8 & 0xff, kind->hybrid ? 6 : kind->general);
	EXPECT(perfmon.edx & 0x1f, kind->hybrid ? 3 : kind->fixed);
	EXPECT(rdmsr(CAPABILITIES) >> 15 & 1, kind->metrics);
	EXPECT(cpuid(7, 0).edx >> 15 & 1, kind->hybrid);
}

TEST(cpuid_names_the_core, kind->xsaves)
{
	u32 version = cpuid(1, 0).eax;

	EXPECT((version >> 12 & 0xf0) | (version >> 4 & 0xf), kind->hybrid ? 0x97 : 0x8f);
	EXPECT(cpuid(0x1a, 0).eax >> 24, !kind->hybrid ? 0 : kind->small ? 0x20 : 0x40);
}

TEST(every_general_counter_counts, !kind->amd)
{
	for (unsigned int i = 0; i < kind->general; i++)
		wrmsr(SELECT0 + i, COUNTING | INSTRUCTIONS);
	COUNT(B(kind->general) - 1, LOOP);
	for (unsigned int i = 0; i < kind->general; i++)
		EXPECT(rdpmc(i), 2004);
}

TEST(each_core_has_its_codes_for_branches, kind->xsaves)
{
	static const struct {
		u32 big, small, count;
	} events[] = {
		{ 0x11c4, 0x7ec4, 1000 },	/* conditional */
		{ 0x01c4, 0xfec4, 999 },	/* and taken */
		{ 0x20c4, 0xc0c4, 1002 },	/* near and taken */
		{ 0x02c4, 0xf9c4, 2 },		/* calls */
		{ 0x08c4, 0xf7c4, 1 },		/* returns */
		{ 0x40c4, 0xbfc4, 3 },		/* far */
	};

	for (int i = 0; i < 6; i++)
		wrmsr(SELECT0 + i, COUNTING | (kind->small ? events[i].small : events[i].big));
	COUNT(0x3f, LOOP "; call 2f; 2: pop %%ebx; push $4f; call 3f; 3: pop %%ebx; ret; 4:"
	      FAR_JUMP FAR_JUMP FAR_JUMP);
	for (int i = 0; i < 6; i++)
		EXPECT(rdpmc(i), events[i].count);
}

TEST(a_small_core_is_slower, !kind->amd)
{
	wrmsr(SELECT0, COUNTING | CYCLES);
	COUNT(1, FAR_JUMP);
	EXPECT(rdpmc(0), 52 + (kind->small ? 40 : 30));

	wrmsr(PMC0, 0);
	COUNT(1, "xor %%ebx, %%ebx; xchg %%ebx, %%ecx; rdpmc; xchg %%ebx, %%ecx");
	EXPECT(rdpmc(0), 55 + (kind->small ? 30 : 20));
}

TEST(a_cycle_has_six_slots, kind->metrics)
{
	wrmsr(FIXED_CTRL, SLOTS_IN_RING0);
	wrmsr(SELECT0, COUNTING | 0x01a4);
	COUNT(GLOBAL_SLOTS | 1, LOOP);
	EXPECT(rdmsr(SLOTS), 6 * 3052);
	EXPECT(rdpmc(B(30) | 3), 6 * 3052);
	EXPECT(rdpmc(0), 6 * 3052);
	/* They have an enable bit of their own. */
	EXPECT(rdmsr(PERF_METRICS), 0);
}

/* Retiring and the front end have these 255ths.  The back end has the rest. */
static u64 metrics(u64 retiring, u64 frontend)
{
	return retiring | frontend << 16 | (255 - retiring - frontend) << 24 | frontend << 48;
}

TEST(the_metrics_share_out_the_slots, kind->metrics)
{
	u64 wanted = metrics(255 * 2004 / (6 * 3052), 255 * (3052 - 2004) / 3052);

	wrmsr(FIXED_CTRL, SLOTS_IN_RING0);
	COUNT(GLOBAL_SLOTS | GLOBAL_METRICS, LOOP);
	EXPECT(rdmsr(PERF_METRICS), wanted);
	EXPECT(rdpmc(B(29)), wanted);
}

TEST(the_metrics_go_on_from_what_is_restored, kind->metrics)
{
	wrmsr(FIXED_CTRL, SLOTS_IN_RING0);
	wrmsr(SLOTS, 6 * 3052);
	wrmsr(PERF_METRICS, metrics(255, 0));
	EXPECT(rdmsr(PERF_METRICS), metrics(255, 0));

	COUNT(GLOBAL_SLOTS | GLOBAL_METRICS, LOOP);
	EXPECT(rdmsr(PERF_METRICS), metrics(255 * (6 * 3052 + 2004) / (12 * 3052),
					    255 * (3052 - 2004) / (2 * 3052)));
}

TEST(slots_overflow_at_their_instruction, kind->metrics && !skid)
{
	extern const char slots_start[];

	wrmsr(FIXED_CTRL, SLOTS_IN_RING0 | SLOTS_INTERRUPT);
	wrmsr(SLOTS, B(48) - 6 * 10 - 1);
	COUNT(GLOBAL_SLOTS, "slots_start: .fill 30, 1, 0x90");
	EXPECT(seen.nmi_ip, (u32)slots_start + 11);
	EXPECT(rdmsr(STATUS), GLOBAL_SLOTS);
}
