/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Watches: kprobes on the conditions that the other evidence has left open.  They serve from
 * the next failure on.
 */
#ifndef BPFPMU_WHY_WATCH_H
#define BPFPMU_WHY_WATCH_H

#include <bpf/libbpf.h>

#include "why/frame.h"

/* @count is where the programs read how many are in place. */
void enable_watches(struct bpf_program *program, __u32 *count);

/* Returns false if it is watched already, or cannot be. */
bool add_watch(__u64 address);

/* Watch all of its conditions, if it has few.  Then its first failure has its line. */
void watch_function(const struct ksym *function);

/* Does a watch prove that the condition at @address never came out as @holds in this call? */
bool watch_rules_out(const struct frame *frame, __u64 address, bool holds);

/* Has a watch been wanted beyond MAX_WATCHES? */
bool watches_ran_out(void);

void remove_watches(void);

#endif /* BPFPMU_WHY_WATCH_H */
