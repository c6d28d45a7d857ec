/* SPDX-License-Identifier: GPL-2.0 */
/* Branches of known kinds at known addresses.  See walk.h. */
#include <sys/syscall.h>

#ifdef __x86_64__
	.text
	.globl	walk, walk_0, walk_1, walk_2, walk_3, walk_4, walk_5, walk_end

walk:	xor	%edx, %edx
	mov	$SYS_ioctl, %eax
	syscall
	lea	walk_4(%rip), %rsi
	xor	%edi, %edi

walk_0:	jmp	walk_1
	int3
walk_1:	jz	walk_2
	int3
walk_2:	call	walk_3
	ret
walk_3:	call	*%rsi
walk_5:	jmp	walk_end
walk_4:	ret

walk_end:
	mov	$SYS_getpgid, %eax
	syscall
	ret
#endif

	.section .note.GNU-stack, "", %progbits
