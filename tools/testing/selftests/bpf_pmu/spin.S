/* SPDX-License-Identifier: GPL-2.0 */
/* Two loops of known length at known addresses.  See gates.h. */

#ifdef __x86_64__
	.text
	.globl	spin_inside, spin_outside, spin_end

spin_inside:
	dec	%rdi
	jnz	spin_inside
	ret

spin_outside:
	dec	%rdi
	jnz	spin_outside
	ret

spin_end:
#endif

	.section .note.GNU-stack, "", %progbits
