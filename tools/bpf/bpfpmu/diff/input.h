/* SPDX-License-Identifier: GPL-2.0 */
/* Reading what --json has written. */
#ifndef BPFPMU_DIFF_INPUT_H
#define BPFPMU_DIFF_INPUT_H

#include <jansson.h>

#include "lib/memory.h"

enum kind { OF_FUNC, OF_TREE, OF_STAT };

extern const char * const kind_names[];

struct input {
	const char *path;
	enum kind kind;
	/* A file can hold several runs.  Each is a list of rows that have been checked. */
	json_t *runs;
	const json_t *first_row;
};

/* "-" is the standard input.  Exits with EXIT_USAGE unless the file is whole and makes sense. */
struct input read_input(const char *path);

/* A member that is a number, or else NAN. */
double number_in(const json_t *object, const char *key);

/* A member that is a string, or else NULL. */
const char *text_in(const json_t *object, const char *key);

#endif /* BPFPMU_DIFF_INPUT_H */
