/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that subject.c has in assembly, and their instructions. */
#ifndef TESTS_SUBJECT_H
#define TESTS_SUBJECT_H

void user_leaf(void);		/* 100 */
void user_pushes(void);		/* 50, the first of a kind that uprobes emulate */
void user_outer(void);		/* 6, and those of user_leaf twice and user_pushes */
void after_nop3(void);		/* 50 */
void after_nop5(void);		/* 50 */
void descend(long depth);	/* 10 a level */
void user_spin(long rounds);	/* 2, and 2 a round */

/* 6, and 4 a round.  Half way, it moves to @cpus. */
void wander(long rounds, const unsigned long *cpus);

#endif /* TESTS_SUBJECT_H */
