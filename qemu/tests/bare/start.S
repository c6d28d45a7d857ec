/* SPDX-License-Identifier: GPL-2.0 */
/* From a Multiboot loader, or from a startup IPI, to C in flat 32-bit mode. */
#include "bare.h"

#define MULTIBOOT_MAGIC		0x1badb002
#define MULTIBOOT_CMDLINE	16

	.section .init, "ax"
	.long	MULTIBOOT_MAGIC, 0, -MULTIBOOT_MAGIC

	.text
	.globl	_start
_start:
	mov	MULTIBOOT_CMDLINE(%ebx), %eax
	mov	%eax, command_line
	lgdt	gdt_pointer
	mov	$first_cpu, %ebx
	mov	$first_stack_end, %esp
	ljmp	$CODE_SELECTOR, $enter

second_start:
	mov	%cs:second_cpu, %ebx
	mov	$second_stack_end, %esp
enter:
	mov	$DATA_SELECTOR, %eax
	mov	%eax, %ds
	mov	%eax, %es
	mov	%eax, %ss
	call	*%ebx
1:	hlt
	jmp	1b

/* It is copied to the start of a page below 1 MiB. */
	.code16
	.globl	trampoline, trampoline_end
trampoline:
	lgdtl	%cs:gdt_pointer - trampoline
	mov	$1, %eax
	mov	%eax, %cr0
	ljmpl	$CODE_SELECTOR, $second_start
gdt_pointer:
	.word	gdt_end - gdt - 1
	.long	gdt
trampoline_end:

	.data
gdt:
	.quad	0, 0x00cf9a000000ffff, 0x00cf92000000ffff
gdt_end:

	.bss
	.balign	16
	.skip	65536
first_stack_end:
	.skip	65536
second_stack_end:

	.section .note.GNU-stack, "", @progbits
