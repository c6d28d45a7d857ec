/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's part of calibrate(). */
#ifndef BPFPMU_LIB_CALIBRATE_KERNEL_H
#define BPFPMU_LIB_CALIBRATE_KERNEL_H

#include "lib/calibrate.h"

/* Unless it is @alone, another bpfpmu may be calibrating too. */
__checked struct error *calibrate_kernel(const struct meter *meter, const struct targets *targets,
					 struct calibration *calibration, bool alone);

#endif /* BPFPMU_LIB_CALIBRATE_KERNEL_H */
