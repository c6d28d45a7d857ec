/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pending reschedule.  A kernel that could preempt, and has been told not to, then takes a
 * longer way out of each probe.  So the programs look, and that way has its own calibration.
 */
#ifndef BPFPMU_LIB_RESCHED_H
#define BPFPMU_LIB_RESCHED_H

#include <pthread.h>

#include <bpf/libbpf.h>

#include "bpf/calls.h"

/* Before the load.  If it can matter here, let @object's programs read the preemption count. */
void show_preempt_count(struct bpf_object *object, struct func_settings *set);

/*
 * Start a thread that wants this thread's CPU whenever the process gets a signal.  Returns that
 * signal, or 0.
 */
int start_contender(pthread_t *thread);
void end_contender(pthread_t thread);

#endif /* BPFPMU_LIB_RESCHED_H */
