/* SPDX-License-Identifier: GPL-2.0 */
/* A process and its descendants. */
#ifndef BPFPMU_LIB_FAMILY_H
#define BPFPMU_LIB_FAMILY_H

#include "lib/memory.h"

/* Send @signal to the process of @pidfd, and to all that descend from it. */
void signal_family(int pidfd, int signal);

/* Send them SIGTERM, and SIGKILL to those that are left after @grace_ms. */
void end_family(int pidfd, int grace_ms);

#endif /* BPFPMU_LIB_FAMILY_H */
