/* SPDX-License-Identifier: GPL-2.0 */
/* Two loops of known length at known addresses.  See gates.h. */

.macro SPIN name
\name:
#ifdef __x86_64__
	dec	%rdi
	jnz	\name
#else
	subs	x0, x0, #1
	b.ne	\name
#endif
	ret
.endm

	.text
	.balign	4
	.globl	spin_inside, spin_outside, spin_end

	SPIN	spin_inside
	SPIN	spin_outside
spin_end:

	.section .note.GNU-stack, "", %progbits
