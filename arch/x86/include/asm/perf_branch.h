/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PERF_BRANCH_H
#define _ASM_X86_PERF_BRANCH_H

/*
 * The CPU stops its branch recorder as it raises #DB.  Start it again, if perf had it running.
 * Context: The #DB handler, with interrupts off.
 */
#ifdef CONFIG_PERF_EVENTS
void perf_branch_recorder_resume(void);
#else
static inline void perf_branch_recorder_resume(void) { }
#endif

#endif /* _ASM_X86_PERF_BRANCH_H */
