// SPDX-License-Identifier: GPL-2.0
/* The code of known length.  See code.h. */
#include "selftest/code.h"

/* The loop does not start at the entry, where func would probe each round. */
asm(".pushsection .text\n"
	".balign 16\n"
	".globl " LOOP_NAME ", known_loop_head, known_loop_branch\n"
	".hidden known_loop_head, known_loop_branch\n"
	".type " LOOP_NAME ", %function\n"
	LOOP_NAME ":\n"
#ifdef __x86_64__
	"mov %rdi, %rax; known_loop_head: dec %rax; known_loop_branch: jnz known_loop_head\n"
#else
	"mov x1, x0; known_loop_head: subs x1, x1, #1; known_loop_branch: b.ne known_loop_head\n"
#endif
	"ret\n"
	".size " LOOP_NAME ", . - " LOOP_NAME "\n"
	".popsection\n"
);
