/* SPDX-License-Identifier: GPL-2.0 */
/* The report of a selftest: the machine, and then a row for each check or figure. */
#ifndef BPFPMU_SELFTEST_REPORT_H
#define BPFPMU_SELFTEST_REPORT_H

#include "lib/error.h"

void report_machine(void);

/* The rows that follow are of @cpu, and so of its kind of core. */
void report_cpu(int cpu);

/* A check, which passes if @value is from @least to @most. */
void report_range(const char *name, __s64 value, __s64 least, __s64 most);

/* A measurement that is not judged. */
void report_figure(const char *name, __s64 value);

/* A check that could not be made, and so fails.  Returns false, with no row, if @err is NULL. */
bool report_failure(const char *name, const struct error *err);

/* A check of a feature that the machine is not expected to have. */
void report_absent(const char *name, const char *why);

/* Returns whether all checks have passed. */
bool report_end(void);

#endif /* BPFPMU_SELFTEST_REPORT_H */
