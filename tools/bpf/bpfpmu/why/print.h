/* SPDX-License-Identifier: GPL-2.0 */
/* The results of "bpfpmu why", in each format. */
#ifndef BPFPMU_WHY_PRINT_H
#define BPFPMU_WHY_PRINT_H

#include "lib/source.h"
#include "why/causes.h"

/* How many lines --source shows on each side. */
#define SOURCE_CONTEXT	3

/* What one report covers. */
struct why_report {
	const struct roots *roots;
	const char *only_error;		/* or NULL */
	unsigned int gaps;		/* of every root; see lib/gaps.h */
	double seconds;
	bool source, branches;		/* the options */
};

/* It merges and sorts the causes. */
void print_causes(const struct why_report *report, struct causes *causes);

/* The rest is between print.c and table.c. */

/* With @brief, only that there was such a failure: another cause has said the rest. */
void print_cause_as_text(const struct why_report *report, const struct cause *cause, bool brief);

/* As in f+0x12 [module], until the next call; or NULL for code that has no name. */
const char *symbol_text(__u64 address);

#endif /* BPFPMU_WHY_PRINT_H */
