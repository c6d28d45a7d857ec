/* SPDX-License-Identifier: GPL-2.0 */
/* Gated events and work for them to sample, for the test and the benchmark. */
#ifndef BPF_PMU_GATES_H
#define BPF_PMU_GATES_H

#include <stdlib.h>

#include "events.h"
#include "progs.h"
#include "gate.h"
#include "gate.skel.h"

/* Each takes two instructions a round. */
void spin_inside(unsigned long rounds);
void spin_outside(unsigned long rounds);
extern const char spin_end[];

extern struct gate_bpf *gate_skel;

/*
 * An event that counts the instructions of user space.  QEMU's Arm PMU is up to a tick
 * late with their overflows, but prompt with those of its cycles, which under
 * "-icount shift=0" are instructions.  BPF_PMU_BY_CYCLES in the environment takes those.
 */
#define PACED(...) ((struct perf_event_attr) {						\
	.type = PERF_TYPE_HARDWARE,							\
	.config = getenv("BPF_PMU_BY_CYCLES") ? PERF_COUNT_HW_CPU_CYCLES :		\
						PERF_COUNT_HW_INSTRUCTIONS,		\
	USER_ONLY, __VA_ARGS__ })

/* Use what LOAD(gate, ...) has returned. */
void use_gates(struct gate_bpf *skel);

/* Load and use the programs, and the optional @program, with BPF_F_GATE_PARK. */
void use_parking_gates(const char *program);

/* Count the samples of the event @fd in tally 0 or 1.  Returns @fd. */
int tally_samples(int fd, int tally);

/* Put the event @fd behind the gates, and count its samples in tally 0. */
int gate_event(__u32 slot, int fd);

/* Make a call from BPF, in this task, and return its result. */
int gate_call(enum gate_call what, __u64 flags);

/* The overflow interrupts that all CPUs have taken so far. */
long count_pmis(void);

long tick_ns(void);
long now_ns(void);
void sleep_ticks(int ticks);

/* Do work outside the region for so long. */
void spin_ticks(int ticks);

/* Start a thread that stays in spin_inside() on @cpu. */
void keep_busy(int cpu);

/*
 * Run regions of about five periods on @cpu, ticks apart, and return the percentage of their
 * samples on @sampled_cpu that pass the gate.  On another CPU than the caller's, a region has
 * interrupts off.  It needs the program "region".
 */
long percent_kept(int cpu, int sampled_cpu);

#endif /* BPF_PMU_GATES_H */
