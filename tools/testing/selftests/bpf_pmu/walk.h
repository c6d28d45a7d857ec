/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPF_PMU_WALK_H
#define BPF_PMU_WALK_H

/*
 * Call ioctl(fd, request), take the six branches walk_0 to walk_5, and call
 * getpgid(2).  The call at walk_2 has not returned by then.
 */
void walk(int fd, unsigned long request);

extern const char walk_0[], walk_1[], walk_2[], walk_3[], walk_4[], walk_5[];
extern const char walk_end[];

#endif /* BPF_PMU_WALK_H */
