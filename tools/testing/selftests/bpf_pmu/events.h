/* SPDX-License-Identifier: GPL-2.0 */
/* Perf events and CPUs, for the tests. */
#ifndef BPF_PMU_EVENTS_H
#define BPF_PMU_EVENTS_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>

#include "arch.h"

/* For the harness, which is included first.  An emulated machine is slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	300

/* EVENT(HARDWARE, HW_INSTRUCTIONS, .pinned = 1) */
#define EVENT(kind, name, ...) ((struct perf_event_attr) {		\
	.type = PERF_TYPE_##kind, .config = PERF_COUNT_##name, __VA_ARGS__ })
#define USER_ONLY	.exclude_kernel = 1
#define CYCLES(...)	EVENT(HARDWARE, HW_CPU_CYCLES, __VA_ARGS__)
#define INSTRUCTIONS(...) EVENT(HARDWARE, HW_INSTRUCTIONS, __VA_ARGS__)
#define BRANCHES(...)	EVENT(HARDWARE, HW_BRANCH_INSTRUCTIONS, __VA_ARGS__)
#define GENERAL(...)	((struct perf_event_attr) {			\
	.type = PERF_TYPE_HARDWARE, .config = HW_GENERAL, __VA_ARGS__ })

/* An event that keeps the LBR running, with PERF_SAMPLE_BRANCH_* @filter. */
#define LBR_EVENT(filter, ...) CYCLES(.sample_type = PERF_SAMPLE_BRANCH_STACK,	\
				      .branch_sample_type = (filter), __VA_ARGS__)
#define BRANCH(name)	PERF_SAMPLE_BRANCH_##name

/* These two ask for the times, as read_event() expects.  -errno on failure. */
int open_event(struct perf_event_attr attr, int pid, int cpu, int group);
int open_own(struct perf_event_attr attr);

/* Exits on failure, like all that follow. */
struct bpf_perf_event_value read_event(int fd);
void event_ioctl(int fd, unsigned long request);

/* A CPU of the @n-th kind of core, or -1.  Only a hybrid CPU has more than one kind. */
int cpu_of_kind(int n);

/* The generic event @attr, of the PMU that @cpu has. */
struct perf_event_attr for_kind_of(int cpu, struct perf_event_attr attr);

/*
 * The @n-th CPU that the test started out with, or -1.  A task's event counts on
 * one kind of core.  So on a hybrid CPU a test and its events keep to the kind of
 * its first CPU, and taskset(1) chooses which that is.
 */
int nth_cpu(int n);
void move_to_cpu(int cpu);

/* Skip the whole program unless the machine has a PMU, or an LBR. */
void need_pmu(void);
void need_lbr(void);

/* AMD's recorder has no such mode. */
bool lbr_has_call_stack(void);

/*
 * How far a count of about @count may be out.  Real CPUs count a little extra
 * at each interrupt; BPF_PMU_EXACT=1 in the environment allows for none.
 */
__u64 slack(__u64 count);

#define ASSERT_COUNT(seen, wanted) do {				\
	__u64 __count = (seen), __wanted = (wanted);		\
								\
	ASSERT_GE(__count, __wanted);				\
	ASSERT_LE(__count, __wanted + slack(__wanted));		\
} while (0)

#endif /* BPF_PMU_EVENTS_H */
