/* SPDX-License-Identifier: GPL-2.0 */
/* Which instruction of a path decided on its error. */
#ifndef BPFPMU_WHY_DECIDE_H
#define BPFPMU_WHY_DECIDE_H

#include "why/path.h"

struct decision {
	__u64 address;		/* 0 if there is no telling */
	bool passed_on;		/* the error is older than the path; this only handed it on */
};

/* @path must have every taken branch, with no filter. */
struct decision find_decision(const struct path *path);

#endif /* BPFPMU_WHY_DECIDE_H */
