// SPDX-License-Identifier: GPL-2.0
/* One CPU uses its APIC while the other changes the memory map, as Linux does to size PCI BARs. */
#include "bare.h"

#define APIC_VERSION	0xfee00030

/* The i440FX's register for the two blocks at 0xd0000: each is RAM if its bits are set. */
#define PCI_ADDRESS	0xcf8
#define PCI_DATA	0xcfc
#define PAM3		0x8000005c
#define ONE_BLOCK	0x03

#define CHANGES		5000

/* Both CPUs use these.  Each access to a device is a barrier for the compiler. */
static bool reading;
static u32 wrong_reads;

static u32 apic_version(void)
{
	u32 value;

	asm volatile("mov (%1), %0" : "=r" (value) : "r" (APIC_VERSION) : "memory");
	return value;
}

static void keep_reading(void)
{
	u32 version = apic_version();

	for (reading = true; reading;) {
		if (apic_version() != version)
			wrong_reads++;
	}
}

static void set_pam(uint8_t value)
{
	asm volatile("outl %0, %w1" : : "a" (PAM3), "d" (PCI_ADDRESS));
	asm volatile("outb %0, %w1" : : "a" (value), "d" (PCI_DATA) : "memory");
}

/* No PMU has a part in this, so one kind will do. */
TEST(a_device_stays_in_place_as_the_memory_map_changes, kind->version == 4 && !skid)
{
	start_second_cpu(keep_reading);
	while (!reading)
		asm volatile("pause" : : : "memory");

	for (int i = 0; i < CHANGES; i++)
		set_pam(i % 2 ? 0 : ONE_BLOCK);
	reading = false;
	EXPECT(wrong_reads, 0);
}
