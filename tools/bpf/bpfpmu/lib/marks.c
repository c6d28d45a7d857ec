// SPDX-License-Identifier: GPL-2.0
/* The reasons to doubt a figure.  See marks.h. */
#include <stdio.h>

#include "lib/marks.h"
#include "lib/output.h"

/* A cost that is not constant matters if it is more than this share of the figure. */
#define NEGLIGIBLE	0.01

/* In the order of enum mark. */
static const struct {
	const char *name, *meaning;
} marks_known[] = {
	{ "clamped", "a call came out below zero, or below its traced callees, and was raised" },
	{ "noisy", "the mean is less than the spread of the probes' own cost" },
	{ "rough", "the probes' cost is not constant here, and is large beside the figure" },
	{ "shared", "another tracer probes the function too, and some of its cost is included" },
	{ "beside", "another tracer probes the kernel, and is included if a call runs into it" },
};

unsigned int marks_of_cell(const struct tally *tally, const struct cell *cell,
			   const struct accuracy *accuracy, bool partly, double slack)
{
	double probes = calls_counted(tally, cell) + tally->nested;
	unsigned int marks = 0;

	if (cell->clamped)
		marks |= MARK_CLAMPED;
	if (cell->sum < probes * accuracy->spread)
		marks |= MARK_NOISY;
	if (accuracy->varies || partly)
		slack += probes * accuracy->cost;
	if (cell->sum * NEGLIGIBLE < slack)
		marks |= MARK_ROUGH;
	return marks;
}

char *mark_names(unsigned int marks, const char *separator)
{
	char *text;
	size_t size;
	FILE *file = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < ARRAY_SIZE(marks_known); i++) {
		if (marks & 1U << i)
			fprintf(file, "%s%s", ftell(file) ? separator : "", marks_known[i].name);
	}
	fclose(file);
	return text;
}

void json_marks(unsigned int marks)
{
	json_open("marks", '[');
	for (size_t i = 0; i < ARRAY_SIZE(marks_known); i++) {
		if (marks & 1U << i)
			json_text(NULL, marks_known[i].name);
	}
	json_close(']');
}

void explain_marks(unsigned int marks)
{
	for (size_t i = 0; i < ARRAY_SIZE(marks_known); i++) {
		if (marks & 1U << i)
			notice("[%s]: %s", marks_known[i].name, marks_known[i].meaning);
	}
}
