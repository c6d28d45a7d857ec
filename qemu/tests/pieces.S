/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of code whose every instruction is known.  See pieces.h. */
#include <sys/syscall.h>

#include "pieces.h"

.macro label name
	.globl	\name
\name:
.endm

.macro counted name
label \name
	mov	%edi, %r9d
	mov	%edi, %ecx
	rdpmc
	mov	%eax, %r8d
.endm

.macro end_counted
	mov	%r9d, %ecx
	rdpmc
	sub	%r8d, %eax
	ret
.endm

.macro sampled name
label \name
	xor	%edx, %edx
	mov	$SYS_ioctl, %eax
	syscall
label \name\()_start
.endm

.macro nop_run count
	.fill	\count, 1, 0x90
.endm

.macro count_down rounds
	mov	$\rounds, %ecx
9:	dec	%ecx
	jnz	9b
.endm

	.text

counted empty
end_counted

/* Longer than a block of QEMU's can be. */
counted straight
	nop_run	700
end_counted

counted loop
	count_down 1000
end_counted

counted loop_insn
	mov	$10, %ecx
1:	loop	1b
end_counted

counted calls
	call	1f
	lea	1f(%rip), %rax
	call	*%rax
	jmp	2f
1:	ret
2:
end_counted

counted rep_store
	lea	-100(%rsp), %rdi
	mov	$100, %ecx
	rep stosb
end_counted

counted rep_none
	xor	%ecx, %ecx
	rep stosb
end_counted

counted pauses
	pause
	pause
	pause
end_counted

/* QEMU restarts the misaligned one with the other CPUs stopped. */
counted locked
	lock incq -9(%rsp)
	lock incq -64(%rsp)
end_counted

/* These go through QEMU's other decoder. */
counted vector
	vpxor	%xmm0, %xmm0, %xmm0
	pxor	%xmm1, %xmm1
end_counted

counted system_call
	mov	$SYS_getppid, %eax
	syscall
end_counted

counted page_fault
	movb	$1, untouched(%rip)
end_counted

counted read_counter
	rdpmc
end_counted

sampled nops
	mov	$ROUNDS, %ecx
label nops_loop
	nop_run	NOPS
	dec	%ecx
label nops_jnz
	jnz	nops_loop
	ret

/* A hundred two-byte jumps, each over one byte. */
sampled jumps
	.rept	100
	jmp	1f
	int3
1:
	.endr
	ret

/* Of four calls two are open at the loop: one has returned, one never will. */
sampled nest
label nest_outer
	call	1f
	ret
1:	call	3f
	call	2f
2:	pop	%rax
label nest_inner
	call	4f
3:	ret
4:	count_down 1000
	ret

sampled system_entry
	jmp	1f
1:	mov	$SYS_getppid, %eax
label system_entry_syscall
	syscall
	nop_run	50
	ret

/* Move to the CPUs of mover_cpus inside a call. */
sampled mover
	call	1f
	ret
1:	mov	$SYS_sched_setaffinity, %eax
	xor	%edi, %edi
	mov	$8, %esi
	lea	mover_cpus(%rip), %rdx
	syscall
	count_down 1000
	ret

	.bss
	.balign	PAGE_BYTES
label untouched
	.skip	PAGE_BYTES
label mover_cpus
	.skip	8

	.section .note.GNU-stack, "", %progbits
