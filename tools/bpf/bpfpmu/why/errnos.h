/* SPDX-License-Identifier: GPL-2.0 */
/* The names of errors. */
#ifndef BPFPMU_WHY_ERRNOS_H
#define BPFPMU_WHY_ERRNOS_H

/* "EINVAL" for 22, and so on for the kernel's own; NULL if it has no name. */
const char *errno_name(int error);

/* Also takes the number, and either with a minus sign.  Exits if it is neither. */
int parse_errno(const char *text);

#endif /* BPFPMU_WHY_ERRNOS_H */
