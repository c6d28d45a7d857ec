/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WRITE_PROFILE_H
#define WRITE_PROFILE_H

#define MAX_SAMPLES	1000

#endif /* WRITE_PROFILE_H */
