/* SPDX-License-Identifier: GPL-2.0 */
/* What -v says about events. */
#ifndef BPFPMU_CLI_DESCRIBE_H
#define BPFPMU_CLI_DESCRIBE_H

#include "lib/events.h"

/* With -v: on standard error, in the layout of perf stat -vv. */
void describe_events(const struct event_list *list);

#endif /* BPFPMU_CLI_DESCRIBE_H */
