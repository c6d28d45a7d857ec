/* SPDX-License-Identifier: GPL-2.0 */
/* Where a result has come from. */
#ifndef BPFPMU_LIB_ORIGIN_H
#define BPFPMU_LIB_ORIGIN_H

#define BPFPMU_VERSION		"0.2"

/* That of the JSON.  Keys can be added to a version, but none changed or removed. */
#define JSON_FORMAT_VERSION	1

/* As /proc/cpuinfo has it, or NULL. */
const char *cpu_model(void);

/* The members that name those versions, the kernel and the CPU.  Every row has them. */
void json_origin(void);

/* The members by which a reader can tell that a report of @count rows is whole. */
void json_row_number(int index, int count);

#endif /* BPFPMU_LIB_ORIGIN_H */
