/* SPDX-License-Identifier: GPL-2.0 */
/* The file of --prometheus, for node_exporter's textfile collector. */
#ifndef BPFPMU_STAT_PROMETHEUS_H
#define BPFPMU_STAT_PROMETHEUS_H

#include "stat/print.h"

/* First, exit unless the file can be written.  It is not touched. */
void check_prometheus(const char *path);

/* Add an interval's rows to the totals, and replace the file with those. */
void write_prometheus(const char *path, const struct stat_report *report);

#endif /* BPFPMU_STAT_PROMETHEUS_H */
