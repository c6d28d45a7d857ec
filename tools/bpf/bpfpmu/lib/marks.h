/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons to doubt a figure that probes have measured. */
#ifndef BPFPMU_LIB_MARKS_H
#define BPFPMU_LIB_MARKS_H

#include "lib/calibrate.h"

/* The functions below take a set of these. */
enum mark {
	MARK_CLAMPED	= 1 << 0,
	MARK_NOISY	= 1 << 1,
	MARK_ROUGH	= 1 << 2,
	MARK_SHARED	= 1 << 3,
	MARK_BESIDE	= 1 << 4,
};

/*
 * What calibration could not tell.  @partly: some of the tally's reads of any event failed.
 * @slack: by how much its sum can be out, for what is known of the sites.
 */
unsigned int marks_of_cell(const struct tally *tally, const struct cell *cell,
			   const struct accuracy *accuracy, bool partly, double slack);

/* Their names, with @separator between them, to be freed. */
char *mark_names(unsigned int marks, const char *separator);

/* The member "marks": a list of their names. */
void json_marks(unsigned int marks);

/* A notice of what each means. */
void explain_marks(unsigned int marks);

#endif /* BPFPMU_LIB_MARKS_H */
