/* SPDX-License-Identifier: GPL-2.0 */
/* A 32-bit program without libc.  outer() is 4 instructions, and jumps to inner(), which is 2. */
	.globl _start
_start:
	mov $5, %ebx
1:	call outer
	dec %ebx
	jnz 1b
	mov $1, %eax
	int $0x80

	.type outer, @function
outer:
	push %ebx
	pop %ebx
	mov $inner, %eax
	jmp *%eax
	.size outer, . - outer

	.type inner, @function
inner:
	inc %eax
	ret
	.size inner, . - inner

	.section .note.GNU-stack, "", @progbits
