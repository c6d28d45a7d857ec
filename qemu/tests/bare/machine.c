// SPDX-License-Identifier: GPL-2.0
/* As much of a PC as the tests need: a serial port, exceptions and the local APIC. */
#include "bare.h"

#define SERIAL_DATA		0x3f8
#define SERIAL_STATUS		0x3fd
#define SERIAL_EMPTY		0x20

#define APIC_SPURIOUS		0xfee000f0
#define APIC_COMMAND		0xfee00300
#define APIC_DESTINATION	0xfee00310
#define APIC_PMI		0xfee00340
#define APIC_ENABLED		0x1ff
#define APIC_NMI		0x400
#define APIC_INIT		0x4500
#define APIC_STARTUP		0x4600
#define TRAMPOLINE_PAGE		8

#define EFLAGS_TRAP		0x100
#define CR4_SSE_AND_XSAVE	(B(9) | B(18))
#define XCR0_UP_TO_AVX		7

#define HANDLER			static __attribute__((interrupt)) void

struct frame {
	u32 ip, cs, flags;
};

struct __attribute__((packed)) table_pointer {
	uint16_t limit;
	const void *base;
};

extern const char trampoline[], trampoline_end[];

struct seen seen;
void (*second_cpu)(void);

static u64 idt[32];

void print(const char *text)
{
	for (; *text; text++) {
		uint8_t status;

		do {
			asm volatile("inb %w1, %0" : "=a" (status) : "d" (SERIAL_STATUS));
		} while (!(status & SERIAL_EMPTY));
		asm volatile("outb %0, %w1" : : "a" (*text), "d" (SERIAL_DATA));
	}
}

/* By a triple fault, which -no-reboot makes the end. */
void power_off(void)
{
	static const struct table_pointer none;

	asm volatile("lidt %0; int3" : : "m" (none));
}

/* gcc 14 takes a plain store to a handler's frame for a dead one. */
static void set_in_frame(u32 *field, u32 value)
{
	asm volatile("movl %1, %0" : "=m" (*field) : "r" (value));
}

static void catch(struct frame *frame, u32 vector)
{
	if (!seen.resume) {
		print("Bail out! Exception ");
		print_hex(vector);
		print(" at ");
		print_hex(frame->ip);
		print("\n");
		power_off();
	}
	seen.fault = vector;
	set_in_frame(&frame->ip, seen.resume);
}

HANDLER invalid_opcode(struct frame *frame)
{
	catch(frame, INVALID_OPCODE);
}

HANDLER general_protection(struct frame *frame, u32 code __attribute__((unused)))
{
	catch(frame, GENERAL_PROTECTION);
}

HANDLER debug(struct frame *frame)
{
	seen.debugs++;
	set_in_frame(&frame->flags, frame->flags & ~EFLAGS_TRAP);
	asm volatile("mov %0, %%dr7" : : "r" (0));
}

HANDLER nmi(struct frame *frame)
{
	seen.nmis++;
	seen.nmi_ip = frame->ip;
}

HANDLER breakpoint(struct frame *frame __attribute__((unused)))
{
}

static void set_gate(int vector, u32 handler)
{
	idt[vector] = (u64)(handler >> 16) << 48 | 0x8eULL << 40 | CODE_SELECTOR << 16 |
		      (handler & 0xffff);
}

static void apic_write(u32 address, u32 value)
{
	asm volatile("mov %0, (%1)" : : "r" (value), "r" (address) : "memory");
}

void unmask_pmi(void)
{
	apic_write(APIC_PMI, APIC_NMI);
}

void set_up_cpu(void)
{
	struct table_pointer pointer = { sizeof(idt) - 1, idt };

	set_gate(1, (u32)debug);
	set_gate(2, (u32)nmi);
	set_gate(3, (u32)breakpoint);
	set_gate(INVALID_OPCODE, (u32)invalid_opcode);
	set_gate(GENERAL_PROTECTION, (u32)general_protection);
	asm volatile("lidt %0" : : "m" (pointer) : "memory");

	asm volatile("mov %0, %%cr4" : : "r" ((u32)CR4_SSE_AND_XSAVE));
	asm volatile("xsetbv" : : "c" (0), "A" ((u64)XCR0_UP_TO_AVX));
	apic_write(APIC_SPURIOUS, APIC_ENABLED);
}

/* It halts when @function returns. */
void start_second_cpu(void (*function)(void))
{
	const char *from = trampoline;
	u32 to = TRAMPOLINE_PAGE << 12, size = trampoline_end - trampoline;

	second_cpu = function;
	asm volatile("rep movsb" : "+S" (from), "+D" (to), "+c" (size) : : "memory");
	apic_write(APIC_SPURIOUS, APIC_ENABLED);
	apic_write(APIC_DESTINATION, 1 << 24);
	apic_write(APIC_COMMAND, APIC_INIT);
	apic_write(APIC_COMMAND, APIC_STARTUP | TRAMPOLINE_PAGE);
}
