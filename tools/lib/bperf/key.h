/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keys of an attr map.  Each is a struct perf_event_attr, of the size that it had in the
 * release that made the map.
 */
#ifndef __BPERF_KEY_H
#define __BPERF_KEY_H

#include <stdbool.h>
#include <linux/perf_event.h>

/* With room for the attrs of later releases. */
union bperf_key {
	struct perf_event_attr attr;
	unsigned char bytes[512];
};

/* Can a release with bperf have keys of this size? */
bool bperf_key_size_is_valid(unsigned int size);

/* Returns false if @attr uses a field that a key of @size lacks. */
bool bperf_key_init(union bperf_key *key, const struct perf_event_attr *attr, unsigned int size);

/*
 * Do these count the same on this machine?  Releases of perf differ in how they encode a
 * name such as "instructions", and in whether they set exclude_guest unasked.
 */
bool bperf_key_same_event(const union bperf_key *a, const union bperf_key *b);

#endif /* __BPERF_KEY_H */
