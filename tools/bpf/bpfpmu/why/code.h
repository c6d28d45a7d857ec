/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The running kernel's code.  A file would not do: only memory has static keys, static calls,
 * alternatives and a module's relocations as they are.
 */
#ifndef BPFPMU_WHY_CODE_H
#define BPFPMU_WHY_CODE_H

#include "lib/ksyms.h"
#include "why/why.h"
#include "why/x86.h"

#define CODE_PAGE	4096

/* @reader returns the CODE_PAGE bytes at an address, or NULL. */
void set_code_reader(const __u8 *(*reader)(__u64 address));

/* Each page is read once, and so without the probes that we put there later. */
const struct instruction *instruction_at(__u64 address);

/* For when modules have come or gone. */
void forget_module_code(void);

/* From the low half that a trace keeps. */
static inline __u64 whole_address(__u32 half)
{
	return HIGH_HALF | half;
}

/* Is it in @function, or in the part that the compiler has moved out of the way? */
bool is_in(__u64 address, const struct ksym *function);

/* The function that a call of @address enters, or NULL if that is no function's start. */
const struct ksym *function_entered_at(__u64 address);

/* Up to here, instruction_at() has its code, apart from the part that is out of the way. */
__u64 end_of_function(const struct ksym *function);

/* NULL in code that has no symbol. */
const struct ksym *function_holding(__u64 address);

/* These stand in for a return, and for that or an indirect branch. */
bool is_return_thunk(__u64 address);
bool is_thunk(__u64 address);

#endif /* BPFPMU_WHY_CODE_H */
