/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and names as text. */
#ifndef BPFPMU_LIB_TEXT_H
#define BPFPMU_LIB_TEXT_H

#include "lib/memory.h"

/* A whole string of decimal, or of hex after "0x". */
bool parse_number(const char *text, __u64 *value);

/* The length of the printable UTF-8 character at @text, or 0. */
int printable(const char *text);

/* A copy with \xNN for each byte that is not printable UTF-8.  The caller frees it. */
char *for_terminal(const char *text);

#endif /* BPFPMU_LIB_TEXT_H */
