/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tests of the emulated PMU's registers, with no kernel in between.  They run in
 * ring 0 with interrupts off, so every count and every record is known.
 */
#ifndef BARE_H
#define BARE_H

#define CODE_SELECTOR		8
#define DATA_SELECTOR		16

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t u32;
typedef uint64_t u64;

#define B(n)			(1ULL << (n))
#define COUNTER_MAX		(B(48) - 1)

#define NO_FAULT		0
#define INVALID_OPCODE		6
#define GENERAL_PROTECTION	13

#define PMC0			0xc1
#define SELECT0			0x186
#define LBR_SELECT		0x1c8
#define LBR_TOS			0x1c9
#define DEBUGCTL		0x1d9
#define LER_FROM		0x1dd
#define FIXED0			0x309
#define PERF_METRICS		0x329
#define CAPABILITIES		0x345
#define FIXED_CTRL		0x38d
#define STATUS			0x38e
#define GLOBAL_CTRL		0x38f
#define STATUS_RESET		0x390
#define STATUS_SET		0x391
#define IN_USE			0x392
#define PEBS_ENABLE		0x3f1
#define PEBS_DATA_CFG		0x3f2
#define WIDE_PMC0		0x4c1
#define DS_AREA			0x600
#define LBR_FROM0		0x680
#define LBR_TO0			0x6c0
#define XSS			0xda0
#define LBR_INFO0		0xdc0
#define ARCH_LBR_INFO0		0x1200
#define ARCH_LBR_CTL		0x14ce
#define ARCH_LBR_DEPTH		0x14cf
#define ARCH_LBR_FROM0		0x1500
#define ARCH_LBR_TO0		0x1600
#define AMD_LBR_SELECT		0xc000010e
#define AMD_DEBUG_CONFIG	0xc000010f
#define AMD_STATUS		0xc0000300
#define AMD_GLOBAL_CTRL		0xc0000301
#define AMD_STATUS_CLEAR	0xc0000302
#define AMD_LEGACY_SELECT0	0xc0010000
#define AMD_LEGACY_PMC0		0xc0010004
#define AMD_SELECT0		0xc0010200
#define AMD_PMC0		0xc0010201
#define AMD_LBR_FROM0		0xc0010300
#define AMD_LBR_TO0		0xc0010301

#define COUNTING		(B(22) | B(17))	/* enabled, in ring 0 */
#define INTERRUPTING		B(20)
#define INSTRUCTIONS		0xc0
#define CYCLES			0x3c

/* What the command line says that the CPU is.  No test takes it from CPUID. */
struct kind {
	const char *name;
	unsigned int version, general, fixed;
	bool amd, arch_lbr, xsaves, metrics, hybrid, small;
};

extern const struct kind *kind;
extern unsigned int skid;

struct test {
	const char *name;
	bool (*applies)(void);
	void (*run)(void);
};

/* Each starts with the PMU stopped and cleared. */
#define TEST(name, condition)							\
	static bool name##_applies(void) { return condition; }			\
	static void name(void);							\
	static const struct test name##_test					\
	__attribute__((used, section("tests"), aligned(4))) =			\
		{ #name, name##_applies, name };				\
	static void name(void)

void expect(const char *file, int line, const char *what, u64 seen, u64 wanted);
#define EXPECT(seen, wanted)	expect(__FILE__, __LINE__, #seen, seen, wanted)

void print(const char *text);
void print_hex(u64 value);

/* What the handlers in machine.c have seen. */
struct seen {
	u32 resume;		/* where a fault goes on; if 0, it ends the run */
	u32 fault;
	u32 debugs, nmis, nmi_ip;
};

extern struct seen seen;

/* Run one instruction, and return the vector of its fault.  Then come its inputs. */
#define FAULT_OF(insn, ...) ({							\
	u32 __eax = 0, __edx = 0;						\
										\
	seen.fault = NO_FAULT;							\
	asm volatile("movl $1f, seen; " insn "; 1: movl $0, seen"		\
		     : "=a" (__eax), "=d" (__edx) : __VA_ARGS__ : "memory");	\
	seen.fault;								\
})

static inline u64 rdmsr(u32 msr)
{
	u64 value;

	asm volatile("rdmsr" : "=A" (value) : "c" (msr) : "memory");
	return value;
}

static inline void wrmsr(u32 msr, u64 value)
{
	asm volatile("wrmsr" : : "c" (msr), "A" (value) : "memory");
}

static inline u64 rdpmc(u32 counter)
{
	u64 value;

	asm volatile("rdpmc" : "=A" (value) : "c" (counter) : "memory");
	return value;
}

struct leaf {
	u32 eax, ebx, ecx, edx;
};

static inline struct leaf cpuid(u32 leaf, u32 subleaf)
{
	struct leaf l;

	asm volatile("cpuid" : "=a" (l.eax), "=b" (l.ebx), "=c" (l.ecx), "=d" (l.edx)
		     : "a" (leaf), "c" (subleaf));
	return l;
}

/* machine.c */
void set_up_cpu(void);
void unmask_pmi(void);
void start_second_cpu(void (*function)(void));
void power_off(void);

/* pmu.c: the registers that each vendor has under its own numbers. */
u32 select_msr(unsigned int counter);
u32 counter_msr(unsigned int counter);
u32 global_ctrl_msr(void);
u32 status_msr(void);
void reset_pmu(void);

/* Write @value to @msr to start the LBR on all branches, and 0 to stop it. */
struct lbr_switch {
	u32 msr;
	u64 value;
};

struct lbr_switch lbr_switch(void);

/* The @age-th newest record, with its flags. */
u64 lbr_from(unsigned int age);
u64 lbr_to(unsigned int age);

/* What the global control held before any test ran. */
extern u64 global_ctrl_at_reset;

/* For start.S */
extern const char *command_line;
extern void (*second_cpu)(void);
void first_cpu(void);

/* Run @code with the LBR on, and stop it with no branch in between. */
#define RECORD(code, ...) do {							\
	struct lbr_switch __on = lbr_switch();					\
	u64 __value = __on.value;						\
										\
	asm volatile("wrmsr; " code "; xor %%eax, %%eax; wrmsr"			\
		     : "+A" (__value) : "c" (__on.msr), ##__VA_ARGS__		\
		     : "memory", "cc");						\
} while (0)

#endif /* __ASSEMBLER__ */

#endif /* BARE_H */
