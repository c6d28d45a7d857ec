/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of code whose every instruction is known. */
#ifndef PIECES_H
#define PIECES_H

#define NOPS		200
#define ROUNDS		500
#define PAGE_BYTES	4096

#ifndef __ASSEMBLER__

/*
 * Run between two RDPMCs of @counter, and return the difference.  empty() gives
 * what the frame itself adds.
 */
typedef unsigned long counted_piece(unsigned int counter);

counted_piece empty, straight, loop, loop_insn, calls, rep_store, rep_none;
counted_piece pauses, locked, vector, system_call, page_fault, read_counter;

/* What page_fault() writes to. */
extern char untouched[PAGE_BYTES];

/* Start with ioctl(fd, request), so that an event counts from NAME_start on. */
typedef void sampled_piece(int fd, unsigned long request);

sampled_piece nops, jumps, nest, system_entry, mover;

extern unsigned long mover_cpus;

extern const char nops_loop[], nops_jnz[], jumps_start[];
extern const char nest_outer[], nest_inner[], mover_start[];
extern const char system_entry_start[], system_entry_syscall[];

#endif /* __ASSEMBLER__ */

#endif /* PIECES_H */
