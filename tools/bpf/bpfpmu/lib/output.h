/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The formats in which a command writes its results.  Names come from programs and
 * tasks, and can hold any bytes, so each format has a way to keep them text.
 */
#ifndef BPFPMU_LIB_OUTPUT_H
#define BPFPMU_LIB_OUTPUT_H

#include <stdio.h>

#include "lib/error.h"

enum format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
};

/* The columns of a table, where output_width() does not know. */
#define USUAL_WIDTH	100

#define NOT_COUNTED	"<not counted>"

/* Fails if output_open() is sure to.  It does not touch the file. */
__checked struct error *output_check(const char *path);

/* The same for a file beside the results, which go to the file @results or to NULL. */
__checked struct error *output_check_second(const char *path, const char *results);

/* Send the results to the file @path, or for NULL to the standard output or error. */
__checked struct error *output_open(const char *path, bool to_stderr, const char *separator);

/* Push out what has been written. */
__checked struct error *output_flush(void);

/* The columns of the terminal that gets the results, or those of $COLUMNS; or 0. */
int output_width(void);

void out(const char *format, ...) __printf(1, 2);

/* @text, escaped, and padded on the right to @width. */
void out_text(const char *text, int width);

/* A row of -x: its fields, then csv_end(). */
void csv_text(const char *text);
void csv_value(const char *format, ...) __printf(1, 2);
void csv_end(void);

/* One JSON value a line.  @key is NULL for that value, and inside an array. */
void json_open(const char *key, char bracket);
void json_close(char bracket);
void json_text(const char *key, const char *text);
void json_value(const char *key, const char *format, ...) __printf(2, 3);

#endif /* BPFPMU_LIB_OUTPUT_H */
